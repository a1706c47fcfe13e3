package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.List;

/**
 * The replicas that a service will want, whose GPUs jobs may only borrow. The replicas come to the pool as jobs do.
 *
 * @param needs in order of time. Each holds until the next, and the last is its peak, since every day has one
 * @param risk the chance of finding too few GPUs that it accepts; at none, a borrower needs a time limit
 * @param swapsPerHour the most replicas that it gains and gives up in an hour
 */
public record Service(String name, int gpusPerReplica, List<Need> needs, double risk, double swapsPerHour) {
    /** From {@code at} it is likely to want this many, with that deviation. At no risk it may want one deviation more, and no more. */
    public record Need(Instant at, double replicas, double deviation) {}

    /** The GPUs that cover a need, but for the risk. */
    public int gpus(Need need) {
        double margin = need.deviation() * (risk == 0 ? 1 : Chances.deviations(risk));
        return gpusPerReplica * (int) Math.ceil(need.replicas() + margin - 1e-6);
    }

    /** The needs that hold at any time from {@code from} until {@code to}. */
    public List<Need> during(Instant from, Instant to) {
        int first = 0;
        while (first + 1 < needs.size() && !needs.get(first + 1).at().isAfter(from)) {
            first++;
        }
        return needs.subList(first, needs.size()).stream()
                .takeWhile(need -> need.at().isBefore(to))
                .toList();
    }

    public int gpusDuring(Instant from, Instant to) {
        return during(from, to).stream().mapToInt(this::gpus).max().orElse(0);
    }
}
