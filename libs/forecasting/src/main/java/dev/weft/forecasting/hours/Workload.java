package dev.weft.forecasting.hours;

import org.jspecify.annotations.Nullable;

/**
 * What is known of a job before it runs. A text that is not known is empty. The forecast service stores it as JSON.
 *
 * @param gpus the fewest GPUs that it asks for
 * @param ownersGpuHours its owner's own figure
 * @param modelled the {@link CostModel}'s prediction from its features
 * @param defaultGpuHours what its type is taken to need when nothing else is known; an hour on each GPU if absent
 * @param mostGpuHours the most that it can use within its time limit
 */
public record Workload(
        String type,
        String user,
        String name,
        int gpus,
        @Nullable Double ownersGpuHours,
        @Nullable Modelled modelled,
        @Nullable Double defaultGpuHours,
        @Nullable Double mostGpuHours) {

    /** The cost model's figure, and the method whose curve gave it. */
    public record Modelled(String method, double gpuHours) {}
}
