package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.contracts.api.HostView;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The metrics of how much of what jobs hold is really busy. A GPU without a reading is neither busy nor idle. */
final class BusyReadings {
    private static final Metric BUSY_VALUE = new Metric(
            "weft_pool_priority_weighted_busy_gpus",
            "The GPUs that jobs hold, each times its job's priority and its utilization");
    private static final Metric UNMEASURED_VALUE = new Metric(
            "weft_pool_priority_weighted_unmeasured_gpus",
            "The GPUs that jobs hold and that have no reading, each times its job's priority");
    private static final Metric IDLE =
            new Metric("weft_queue_idle_gpus", "GPUs that are held by jobs whose GPUs are all idle");
    private static final Metric LONGEST_IDLE = new Metric(
            "weft_queue_longest_idle_seconds", "The longest time for which all GPUs of one of its jobs have been idle");

    private BusyReadings() {}

    static void addTo(Readings readings, PoolSample sample) {
        Map<String, Run> jobs = sample.runs().stream()
                .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA)
                .collect(Collectors.toMap(run -> run.job().id().value(), run -> run));
        addValue(readings, sample, jobs);
        addIdle(readings, sample, jobs);
    }

    private static void addValue(Readings readings, PoolSample sample, Map<String, Run> jobs) {
        Labels pool = Labels.of("pool", sample.pool());
        readings.add(UNMEASURED_VALUE, pool, 0);
        sample.hosts().stream().flatMap(host -> host.gpus().stream()).forEach(gpu -> {
            double value = holders(gpu)
                    .map(jobs::get)
                    .filter(Objects::nonNull)
                    .mapToDouble(
                            run -> run.job().needs().gpuFraction() * run.job().priority())
                    .sum();
            Integer percent = gpu.utilizationPercent();
            if (percent == null) {
                readings.add(UNMEASURED_VALUE, pool, value);
            } else {
                readings.add(BUSY_VALUE, pool, value * percent / 100);
            }
        });
    }

    private static Stream<String> holders(HostView.Gpu gpu) {
        return gpu.fractions().isEmpty()
                ? Stream.ofNullable(gpu.job())
                : gpu.fractions().stream().map(HostView.Fraction::job);
    }

    private static void addIdle(Readings readings, PoolSample sample, Map<String, Run> jobs) {
        Map<String, Double> gpus = new HashMap<>();
        Map<String, Long> seconds = new HashMap<>();
        jobs.forEach((id, run) -> {
            Duration idle = sample.idleJobs().get(id);
            if (idle != null) {
                gpus.merge(
                        run.job().queue(),
                        run.block().width() * run.job().needs().gpuFraction(),
                        Double::sum);
                seconds.merge(run.job().queue(), idle.toSeconds(), Math::max);
            }
        });
        for (Queue queue : sample.queues()) {
            Labels labels = Labels.of("pool", sample.pool(), "queue", queue.name());
            readings.add(IDLE, labels, gpus.getOrDefault(queue.name(), 0.0));
            readings.add(LONGEST_IDLE, labels, seconds.getOrDefault(queue.name(), 0L));
        }
    }
}
