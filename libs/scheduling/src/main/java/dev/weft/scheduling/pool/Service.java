package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.List;

/**
 * The replicas that a service will want, whose GPUs jobs may only borrow. The replicas come to the pool as jobs do.
 *
 * @param needs in order of time. Each holds until the next, and the last is its peak, since every day has one
 * @param risk the chance of finding too few GPUs that it accepts; at none, a borrower needs a time limit
 * @param swapsPerHour the most replicas that it gains and gives up in an hour
 * @param failing whether its replicas keep failing to start. They then take only the GPUs that jobs leave free
 */
public record Service(
        String name,
        String queue,
        int gpusPerReplica,
        List<Need> needs,
        double risk,
        double swapsPerHour,
        boolean failing) {
    /** From {@code at} it is likely to want this many, with that deviation. At no risk it may want one deviation more, and no more. */
    public record Need(Instant at, double replicas, double deviation) {}

    /** The GPUs that cover a need, but for the risk. */
    public int gpus(Need need) {
        double margin = need.deviation() * deviations(risk);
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

    /** The margin, in deviations, that is kept at this risk. */
    public static double deviations(double risk) {
        return risk == 0 ? 1 : Chances.deviations(risk);
    }

    /** The same, with no need or margin beyond this many replicas. */
    public Service atMost(int replicas) {
        List<Need> within = needs.stream()
                .map(need -> new Need(
                        need.at(),
                        Math.min(replicas, need.replicas()),
                        Math.min(need.deviation(), Math.max(0, replicas - need.replicas()) / deviations(risk))))
                .toList();
        return new Service(name, queue, gpusPerReplica, within, risk, swapsPerHour, failing);
    }
}
