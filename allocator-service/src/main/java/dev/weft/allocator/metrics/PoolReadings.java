package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The metrics of how full a pool is, the priority of its work, and how fragmented its free GPUs are. */
final class PoolReadings {
    private static final Metric GPUS =
            new Metric("weft_pool_gpus", "GPUs that are held by work, free for it, or unavailable");
    private static final Metric VALUE =
            new Metric("weft_pool_priority_weighted_gpus", "The GPUs that jobs work on, each times its job's priority");
    private static final Metric PEAK = new Metric(
            "weft_pool_peak_reservation_gpus", "GPUs that a static reservation of each service's peak would take");
    private static final Metric WON = new Metric(
            "weft_pool_won_gpus", "GPUs that jobs hold beyond what a static peak reservation would leave them");
    private static final Metric SCATTERED =
            new Metric("weft_pool_scattered_gpus", "Free GPUs on hosts that are not wholly free");
    private static final Metric FREE_HOSTS = new Metric("weft_pool_free_hosts", "Hosts whose GPUs are all free");
    private static final Metric LARGEST_BLOCK =
            new Metric("weft_pool_largest_free_block_gpus", "The most free GPUs in a row on one host");

    private PoolReadings() {}

    static void addTo(Readings readings, PoolSample sample) {
        Labels pool = Labels.of("pool", sample.pool());
        Map<Integer, Long> heldByHost = new HashMap<>();
        sample.runs()
                .forEach(run -> run.block()
                        .parts()
                        .forEach(part -> heldByHost.merge(part.host(), part.gpus(), (some, more) -> some | more)));
        int inUse = 0;
        int largestBlock = 0;
        readings.add(SCATTERED, pool, 0);
        readings.add(FREE_HOSTS, pool, 0);
        Stream.of("held", "free", "unavailable").forEach(state -> readings.add(GPUS, pool.add("state", state), 0));
        for (Host host : sample.schedulerHosts()) {
            int gpus = host.gpus();
            long held = heldByHost.getOrDefault(host.id(), 0L);
            long free = host.working(sample.at()).gpus() & ~held;
            int heldOrFree = Long.bitCount(free | held);
            readings.add(GPUS, pool.add("state", "held"), Long.bitCount(held));
            readings.add(GPUS, pool.add("state", "free"), Long.bitCount(free));
            readings.add(GPUS, pool.add("state", "unavailable"), gpus - heldOrFree);
            if (gpus > 0 && free == Block.firstGpus(gpus)) {
                readings.add(FREE_HOSTS, pool, 1);
            } else {
                readings.add(SCATTERED, pool, Long.bitCount(free));
            }
            inUse += heldOrFree;
            largestBlock = Math.max(largestBlock, longestRun(free));
        }
        readings.add(LARGEST_BLOCK, pool, largestBlock);
        addUtilization(readings, pool, sample, inUse);
    }

    private static void addUtilization(Readings readings, Labels pool, PoolSample sample, int gpusInUse) {
        List<Run> jobs = sample.runs().stream()
                .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA)
                .toList();
        int peak = sample.services().stream()
                .mapToInt(service -> service.gpusDuring(sample.at(), Instant.MAX))
                .sum();
        double heldByJobs = jobs.stream()
                .mapToDouble(run -> run.block().width() * run.job().needs().gpuFraction())
                .sum();
        readings.add(
                VALUE,
                pool,
                jobs.stream()
                        .mapToDouble(run -> run.width()
                                * run.job().needs().gpuFraction()
                                * run.job().priority())
                        .sum());
        readings.add(PEAK, pool, peak);
        readings.add(WON, pool, Math.max(0, heldByJobs - Math.max(0, gpusInUse - peak)));
    }

    /** The length of the longest run of one bits. Each step of the loop shortens every run by one. */
    private static int longestRun(long bits) {
        int length = 0;
        for (long left = bits; left != 0; left &= left << 1) {
            length++;
        }
        return length;
    }
}
