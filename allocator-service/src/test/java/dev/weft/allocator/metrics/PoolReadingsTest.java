package dev.weft.allocator.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.platform.metrics.Readings;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WorkEstimate;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PoolReadingsTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
    private static final List<Host> TWO_HOSTS = List.of(Host.healthy(0, "a", 8), Host.healthy(1, "b", 8));

    @Test
    void jobsWinOnlyWhatAStaticReservationOfThePeakWouldHaveKeptFromThem() {
        var peakOfTwelve = new Service(
                "chat",
                "default",
                2,
                List.of(new Service.Need(NOW, 1, 0), new Service.Need(NOW.plusSeconds(3600), 6, 0)),
                0,
                60,
                false);

        Map<String, Double> seen = read(
                TWO_HOSTS,
                List.of(run(PreemptionClass.REPLICA, 10, 0, 0b11), run(PreemptionClass.SPOT_SAVING, 3, 1, 0xFF)),
                List.of(peakOfTwelve));

        assertThat(seen)
                .containsEntry("weft_pool_peak_reservation_gpus", 12.0)
                .containsEntry("weft_pool_won_gpus", 4.0)
                .containsEntry("weft_pool_priority_weighted_gpus", 24.0);
    }

    @Test
    void freeGpusAreScatteredOnAPartlyUsedHostAndUnavailableOnASilentOne() {
        var silent = new Host(2, "c", 8, Resources.UNLIMITED, 0xFF, false, Set.of(), null);

        Map<String, Double> seen = read(
                List.of(Host.healthy(0, "a", 8), silent),
                List.of(run(PreemptionClass.ON_DEMAND, 5, 0, 0b1100), run(PreemptionClass.ON_DEMAND, 5, 2, 0b1)),
                List.of());

        assertThat(seen)
                .containsEntry("weft_pool_gpus held", 3.0)
                .containsEntry("weft_pool_gpus free", 6.0)
                .containsEntry("weft_pool_gpus unavailable", 7.0)
                .containsEntry("weft_pool_scattered_gpus", 6.0)
                .containsEntry("weft_pool_largest_free_block_gpus", 4.0)
                .containsEntry("weft_pool_free_hosts", 0.0)
                .containsEntry("weft_pool_won_gpus", 0.0);
    }

    private static Run run(PreemptionClass preemptionClass, int priority, int host, long gpus) {
        int width = Long.bitCount(gpus);
        var needs = Needs.of(GpuRange.exactly(width));
        var job = new Job(
                new JobId("job"),
                new JobOwner("default", "ann"),
                priority,
                preemptionClass,
                needs,
                NOW,
                WorkEstimate.of(1, 1),
                null,
                EarlierAttempts.none(NOW),
                Set.of());
        return new Run(job, Block.of(new Block.Part(host, gpus)), width, NOW, priority);
    }

    private static Map<String, Double> read(List<Host> hosts, List<Run> runs, List<Service> services) {
        var readings = new Readings();
        PoolReadings.addTo(
                readings,
                new PoolSample(
                        "default", NOW, List.of(), 0, hosts, runs, List.of(), List.of(), List.of(), Map.of(), services,
                        List.of(), Map.of(), Map.of()));
        Map<String, Double> values = new HashMap<>();
        readings.snapshots()
                .forEach(metric -> ((GaugeSnapshot) metric).getDataPoints().forEach(point -> {
                    String state = point.getLabels().get("state");
                    values.put(metric.getMetadata().getName() + (state == null ? "" : " " + state), point.getValue());
                }));
        return values;
    }
}
