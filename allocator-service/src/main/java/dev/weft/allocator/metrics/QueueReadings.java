package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.contracts.sharing.UsageReport.UseClass;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import io.prometheus.metrics.model.snapshots.Labels;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The metrics of what each queue holds and waits for, and of its guarantee. Its replicas count towards its GPUs, but
 * not as jobs.
 */
final class QueueReadings {
    private static final Metric HELD =
            new Metric("weft_queue_held_gpus", "GPUs that the queue's jobs and services hold");
    private static final Metric JOBS = new Metric("weft_queue_jobs", "The queue's jobs that wait, or hold GPUs");
    private static final Metric WAITING = new Metric(
            "weft_queue_waiting_gpus", "The fewest GPUs on which all its waiting jobs and replicas could start");
    private static final Metric OLDEST = new Metric(
            "weft_queue_oldest_wait_seconds", "How long its longest-waiting job has waited, not counting a hold");
    private static final Metric AT_RISK = new Metric(
            "weft_queue_deadlines_at_risk", "Its unended jobs and arrays whose deadlineRisk is at least a half");
    private static final Metric GUARANTEED = new Metric("weft_queue_guaranteed_gpus", "Its guarantee");
    private static final Metric WEIGHT = new Metric("weft_queue_weight", "Its weight in sharing contended GPUs");
    private static final Metric RECENT_USE = new Metric(
            "weft_queue_recent_use_gpu_seconds",
            "Its use as its share is judged, which halves in 32 turnovers of its pool");

    private static final long SECONDS_PER_HOUR = Duration.ofHours(1).toSeconds();

    private QueueReadings() {}

    static void addTo(Readings readings, PoolSample sample) {
        Map<String, List<Run>> runs = sample.runs().stream()
                .collect(Collectors.groupingBy(run -> run.job().queue()));
        Map<String, List<PoolSample.Queued>> waiting = sample.queued().stream()
                .collect(Collectors.groupingBy(queued -> queued.job().queue()));
        Map<String, Double> replicaGpus = sample.waiting().stream()
                .map(WaitingLine.Place::job)
                .filter(job -> job.preemptionClass() == PreemptionClass.REPLICA)
                .collect(Collectors.toMap(Job::queue, QueueReadings::fewestGpus, Double::sum));
        for (Queue queue : sample.queues()) {
            Labels labels = Labels.of("pool", sample.pool(), "queue", queue.name());
            addRuns(readings, labels, runs.getOrDefault(queue.name(), List.of()));
            addWaiting(
                    readings,
                    labels,
                    waiting.getOrDefault(queue.name(), List.of()),
                    replicaGpus.getOrDefault(queue.name(), 0.0));
            readings.add(AT_RISK, labels, sample.deadlinesAtRisk().getOrDefault(queue.name(), 0L));
            readings.add(GUARANTEED, labels, queue.guaranteedGpus());
            readings.add(WEIGHT, labels, queue.weight());
            readings.add(
                    RECENT_USE, labels, sample.recentGpuHours().getOrDefault(queue.name(), 0.0) * SECONDS_PER_HOUR);
        }
    }

    private static void addRuns(Readings readings, Labels queue, List<Run> runs) {
        readings.add(
                JOBS,
                queue.add("state", "running"),
                runs.stream()
                        .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA)
                        .count());
        Stream.of(PreemptionClass.values())
                .forEach(preemptionClass -> readings.add(HELD, queue.add("class", classOf(preemptionClass)), 0));
        runs.forEach(run -> readings.add(
                HELD,
                queue.add("class", classOf(run.job().preemptionClass())),
                run.block().width() * run.job().needs().gpuFraction()));
    }

    private static double fewestGpus(Job job) {
        return job.gpus().min() * job.needs().gpuFraction();
    }

    private static String classOf(PreemptionClass preemptionClass) {
        return switch (preemptionClass) {
            case ON_DEMAND -> UseClass.ON_DEMAND.wireName();
            case SPOT_SAVING, SPOT_RESTARTING -> UseClass.SPOT.wireName();
            case REPLICA -> UseClass.SERVICE.wireName();
        };
    }

    private static void addWaiting(Readings readings, Labels queue, List<PoolSample.Queued> jobs, double replicaGpus) {
        readings.add(JOBS, queue.add("state", "queued"), jobs.size());
        readings.add(
                WAITING,
                queue,
                replicaGpus
                        + jobs.stream()
                                .mapToDouble(queued -> fewestGpus(queued.job()))
                                .sum());
        readings.add(
                OLDEST,
                queue,
                jobs.stream()
                        .mapToLong(queued -> Math.max(0, queued.waited().toSeconds()))
                        .max()
                        .orElse(0));
    }
}
