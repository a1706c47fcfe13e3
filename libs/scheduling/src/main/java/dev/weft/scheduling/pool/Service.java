package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.List;

/**
 * A service's future demand for replicas. Jobs may use those GPUs only if they are likely to return them in time. The
 * replicas themselves are queued as {@link Job}s.
 *
 * @param needs in order of time, each valid until the next. The last is the daily peak, and has no end
 * @param risk the chance of finding too few GPUs that it accepts. At zero, a borrower needs a time limit
 * @param swapsPerHour the most replicas that it adds and removes in an hour
 * @param failing whether its replicas keep failing to start. They then take only the GPUs that jobs leave free
 * @param gpuFraction below 1, the part of a GPU that each replica takes
 */
public record Service(
        String name,
        String queue,
        int gpusPerReplica,
        List<Need> needs,
        double risk,
        double swapsPerHour,
        boolean failing,
        double gpuFraction) {
    /** A service whose replicas take whole GPUs. */
    public Service(
            String name,
            String queue,
            int gpusPerReplica,
            List<Need> needs,
            double risk,
            double swapsPerHour,
            boolean failing) {
        this(name, queue, gpusPerReplica, needs, risk, swapsPerHour, failing, 1);
    }

    /**
     * From {@code at}, the service is likely to want {@code replicas}, with that standard deviation. For a service of
     * zero risk, {@code deviation} is instead the whole margin to keep above {@code replicas}.
     */
    public record Need(Instant at, double replicas, double deviation) {}

    /** The GPUs that are enough for the need, except with the chance {@link #risk}. */
    public int gpus(Need need) {
        double margin = need.deviation() * deviations(risk);
        return gpusFor(need.replicas() + margin);
    }

    /** The whole GPUs that hold this many replicas. */
    public int gpusFor(double replicas) {
        return gpusPerReplica * (int) Math.ceil(replicas / replicasPerGpu() - 1e-6);
    }

    /** One, unless the replicas are fractions. */
    public int replicasPerGpu() {
        return Needs.perGpu(gpuFraction);
    }

    /** The most replicas that it keeps room for at any time from {@code now} on. */
    public int peakReplicas(Instant now) {
        return during(now, Instant.MAX).stream()
                .mapToInt(need -> (int) Math.ceil(need.replicas() + need.deviation() * deviations(risk) - 1e-6))
                .max()
                .orElse(0);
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
        return risk == 0 ? 1 : LogisticDistribution.deviations(risk);
    }

    /** A copy in which no need, with its margin, exceeds this many replicas. */
    public Service atMost(int replicas) {
        List<Need> within = needs.stream()
                .map(need -> new Need(
                        need.at(),
                        Math.min(replicas, need.replicas()),
                        Math.min(need.deviation(), Math.max(0, replicas - need.replicas()) / deviations(risk))))
                .toList();
        return new Service(name, queue, gpusPerReplica, within, risk, swapsPerHour, failing, gpuFraction);
    }
}
