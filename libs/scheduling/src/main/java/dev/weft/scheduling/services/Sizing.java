package dev.weft.scheduling.services;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a service's owner has said about its size.
 *
 * @param loadPerReplica what one replica can take, in the unit of the service's load
 * @param maxSwap the most GPUs that it gains and gives up in a {@code swapPeriod}; absent for no limit
 * @param shortfallBudget the share of its demand that lending may leave unmet; none for a strict service
 */
public record Sizing(
        String queue,
        int gpusPerReplica,
        int minReplicas,
        int maxReplicas,
        double loadPerReplica,
        @Nullable Integer maxSwap,
        Duration swapPeriod,
        double shortfallBudget) {

    /** Less than this share of a replica's load is noise in a forecast, and no cause to keep one. */
    private static final double NEGLIGIBLE = 1e-3;

    public int replicasFor(double load) {
        return (int) Math.max(minReplicas, Math.min(maxReplicas, Math.ceil(load / loadPerReplica - NEGLIGIBLE)));
    }

    /** At least one, or the service could never change. */
    int swapsPerPeriod() {
        return maxSwap == null ? Integer.MAX_VALUE : Math.max(1, maxSwap / gpusPerReplica);
    }
}
