package dev.weft.scheduling.fast;

/**
 * One way to run a job: a width, and the length in steps that it gives.
 *
 * @param stepWorth what a full step earns at step 0
 * @param wholeWorth what the job would earn from step 0, were there no horizon
 * @param bonus what it earns on top, from a start no later than {@code dueStep}
 */
record Shape(int width, int length, double stepWorth, double wholeWorth, int dueStep, double bonus) {}
