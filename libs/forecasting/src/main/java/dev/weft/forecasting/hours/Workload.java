package dev.weft.forecasting.hours;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a job before it runs. A text that is not known is empty. The forecast service stores it as JSON.
 *
 * @param gpus the fewest GPUs that it asks for
 * @param ownersGpuHours its owner's own figure
 * @param modelled the {@link CostModel}'s prediction from its features
 * @param defaultGpuHours what its type is taken to need when nothing else is known; an hour on each GPU if absent
 * @param mostGpuHours the most that it can use within its time limit
 * @param otherPools the other pools that it could have gone to; null for a job that names one queue
 * @param hasDeadline null, as in what earlier releases stored, means no
 */
public record Workload(
        String type,
        String user,
        String name,
        int gpus,
        @Nullable Double ownersGpuHours,
        @Nullable Modelled modelled,
        @Nullable Double defaultGpuHours,
        @Nullable Double mostGpuHours,
        @Nullable List<OtherPool> otherPools,
        @Nullable Boolean hasDeadline) {
    public Workload(
            String type,
            String user,
            String name,
            int gpus,
            @Nullable Double ownersGpuHours,
            @Nullable Modelled modelled,
            @Nullable Double defaultGpuHours,
            @Nullable Double mostGpuHours) {
        this(type, user, name, gpus, ownersGpuHours, modelled, defaultGpuHours, mostGpuHours, null, null);
    }

    /** One GPU-hour in that pool does the work of {@code hoursHere} in the job's own. */
    public record OtherPool(String name, double hoursHere) {}

    /** The same job with every figure in that pool's GPU-hours. */
    Workload in(OtherPool pool) {
        return new Workload(
                type,
                user,
                name,
                gpus,
                there(ownersGpuHours, pool),
                modelled == null ? null : new Modelled(modelled.method(), modelled.gpuHours() / pool.hoursHere()),
                there(defaultGpuHours, pool),
                there(mostGpuHours, pool));
    }

    private static @Nullable Double there(@Nullable Double gpuHours, OtherPool pool) {
        return gpuHours == null ? null : gpuHours / pool.hoursHere();
    }

    /** The cost model's figure, and the method whose curve gave it. */
    public record Modelled(String method, double gpuHours) {}
}
