package dev.weft.optimizer;

import dev.weft.scheduling.model.Plan;

/**
 * A start and a width for a job, on any GPUs. It runs from step {@code start} up to {@code end}, which may be past the
 * horizon.
 */
record RunOption(int start, int end, int width, double reward) {
    boolean describes(Plan.Placement placed) {
        return placed.startStep() == start && placed.gpus().size() == width;
    }
}
