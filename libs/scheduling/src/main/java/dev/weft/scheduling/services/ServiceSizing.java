package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.Needs;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings that size a service.
 *
 * @param loadPerReplica what one replica can take, in the unit of the service's load
 * @param maxSwap the most GPUs that it gains and gives up in a {@code swapPeriod}; null for no limit
 * @param shortfallBudget the share of its demand that may go unmet because its GPUs were lent; zero for a strict
 *     service
 * @param gpuFraction the part of its one GPU that a replica takes, or 1
 */
public record ServiceSizing(
        String queue,
        int gpusPerReplica,
        int minReplicas,
        int maxReplicas,
        double loadPerReplica,
        @Nullable Integer maxSwap,
        Duration swapPeriod,
        double shortfallBudget,
        double gpuFraction) {
    /** For replicas of whole GPUs. */
    public ServiceSizing(
            String queue,
            int gpusPerReplica,
            int minReplicas,
            int maxReplicas,
            double loadPerReplica,
            @Nullable Integer maxSwap,
            Duration swapPeriod,
            double shortfallBudget) {
        this(queue, gpusPerReplica, minReplicas, maxReplicas, loadPerReplica, maxSwap, swapPeriod, shortfallBudget, 1);
    }

    /** Less than this share of a replica's load is noise in a forecast, and does not justify another replica. */
    private static final double NEGLIGIBLE = 1e-3;

    public int replicasFor(double load) {
        return (int) Math.max(minReplicas, Math.min(maxReplicas, Math.ceil(load / loadPerReplica - NEGLIGIBLE)));
    }

    /** At least one, or the service could never change. */
    int swapsPerPeriod() {
        return maxSwap == null
                ? Integer.MAX_VALUE
                : (int) Math.max(
                        1, Math.min(Integer.MAX_VALUE, (long) maxSwap * Needs.perGpu(gpuFraction) / gpusPerReplica));
    }
}
