package dev.weft.allocator.metrics;

import dev.weft.allocator.pool.CycleListener;
import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.scheduling.pool.Queue;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Meter.MeterProvider;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Counts the events inside cycles, which a {@link PoolSample} taken between cycles cannot see. */
@Component
class CycleMeters implements CycleListener {
    private static final Duration[] PLAN_BUCKETS = LongStream.of(1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 5000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);
    private static final Duration[] WAIT_BUCKETS = Stream.of(
                    "PT1S", "PT10S", "PT1M", "PT5M", "PT15M", "PT30M", "PT1H", "PT2H", "PT4H", "PT12H", "P1D", "P3D",
                    "P7D")
            .map(Duration::parse)
            .toArray(Duration[]::new);

    private final MeterRegistry meters;
    private final MeterProvider<Timer> plans;
    private final MeterProvider<Counter> refusals;
    private final MeterProvider<Timer> waits;
    private final MeterProvider<Counter> preemptions;

    CycleMeters(MeterRegistry meters) {
        this.meters = meters;
        plans = Timer.builder("weft.plan.duration")
                .description("The time that a cycle took to plan and verify")
                .serviceLevelObjectives(PLAN_BUCKETS)
                .withRegistry(meters);
        refusals = Counter.builder("weft.plan.refusals")
                .description("Cycles whose plan failed or broke a rule, and was not acted on")
                .withRegistry(meters);
        waits = Timer.builder("weft.job.wait")
                .description("The time from joining the queue to being given GPUs, for each attempt")
                .serviceLevelObjectives(WAIT_BUCKETS)
                .withRegistry(meters);
        preemptions = Counter.builder("weft.job.preemptions")
                .description("Spot jobs that were stopped for other work")
                .withRegistry(meters);
    }

    /** Starts the pool's series at zero, since Prometheus sees no increase in the first sample of one. */
    void announce(PoolSample sample) {
        refusals.withTags("pool", sample.pool());
        plans.withTags("pool", sample.pool());
        sample.queues().forEach(queue -> {
            waits.withTags("pool", sample.pool(), "queue", queue.name());
            preemptions.withTags("pool", sample.pool(), "queue", queue.name());
        });
    }

    /** Removes the series of the pools and queues that are gone, or that another allocator now leads. */
    void keepOnly(List<PoolSample> samples) {
        Map<String, Set<String>> queuesByPool = samples.stream()
                .collect(Collectors.toMap(
                        PoolSample::pool,
                        sample -> sample.queues().stream().map(Queue::name).collect(Collectors.toSet())));
        for (Meter meter : meters.getMeters()) {
            String pool = meter.getId().getTag("pool");
            String queue = meter.getId().getTag("queue");
            Set<String> queues = queuesByPool.get(pool);
            // The connection pool's meters have the label "pool" too.
            boolean own = pool != null && meter.getId().getName().startsWith("weft.");
            if (own && (queues == null || (queue != null && !queues.contains(queue)))) {
                meters.remove(meter);
            }
        }
    }

    @Override
    public void planned(String pool, Duration took) {
        plans.withTags("pool", pool).record(took);
    }

    @Override
    public void refused(String pool) {
        refusals.withTags("pool", pool).increment();
    }

    @Override
    public void started(String pool, String queue, Duration waited) {
        waits.withTags("pool", pool, "queue", queue).record(waited);
    }

    @Override
    public void preempted(String pool, String queue) {
        preemptions.withTags("pool", pool, "queue", queue).increment();
    }
}
