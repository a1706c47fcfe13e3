package dev.weft.scheduling.model;

import java.util.List;

/**
 * A job, as a planner sees it.
 *
 * @param priority what a GPU-step of its work is worth at step 0
 * @param gpuHours the work left
 * @param dueStep the step by which its claim should let it start. The fast planner adds the job's value again as a
 *     bonus if it starts by then
 * @param running the GPUs that it already runs on ("inherits"); empty if it has not started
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
