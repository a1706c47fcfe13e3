package dev.weft.scheduling.fast;

/**
 * One way to run a job: a width, and the length in steps that follows from it.
 *
 * @param stepWorth what one full step of work earns at step 0
 * @param wholeWorth what the whole job would earn from step 0, if there were no horizon
 * @param bonus what it earns in addition if it starts no later than {@code dueStep}
 */
record Shape(int width, int length, double stepWorth, double wholeWorth, int dueStep, double bonus) {}
