package dev.weft.scheduling.model;

import java.util.List;

/**
 * A job, as a planner sees it.
 *
 * @param priority what a GPU-step of its work is worth at step 0
 * @param gpuHours the work left
 * @param dueStep a start that it has been promised: the fast planner counts its value twice if it keeps to that
 * @param running the GPUs that it inherits; empty if it has not started
 */
public record JobDemand(
        String id,
        double priority,
        double gpuHours,
        GpuRange gpus,
        int earliestStep,
        int dueStep,
        List<Integer> running) {
    public static final int NOT_DUE = -1;

    public JobDemand(
            String id, double priority, double gpuHours, GpuRange gpus, int earliestStep, List<Integer> running) {
        this(id, priority, gpuHours, gpus, earliestStep, NOT_DUE, running);
    }

    public boolean isInherited() {
        return !running.isEmpty();
    }
}
