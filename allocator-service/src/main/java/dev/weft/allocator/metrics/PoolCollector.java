package dev.weft.allocator.metrics;

import dev.weft.allocator.leader.Leaders;
import dev.weft.allocator.pool.queries.PoolSample;
import dev.weft.platform.metrics.Readings;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * Collects the metrics of every pool that this allocator leads. A standby leads none, so a sum over all allocators
 * counts each pool once.
 */
@Component
class PoolCollector implements MultiCollector {
    private final Leaders leaders;
    private final CycleMeters cycles;

    PoolCollector(Leaders leaders, CycleMeters cycles) {
        this.leaders = leaders;
        this.cycles = cycles;
    }

    @Override
    public MetricSnapshots collect() {
        var readings = new Readings();
        List<PoolSample> samples = leaders.samples();
        cycles.keepOnly(samples);
        for (PoolSample sample : samples) {
            cycles.announce(sample);
            PoolReadings.addTo(readings, sample);
            QueueReadings.addTo(readings, sample);
            BusyReadings.addTo(readings, sample);
            ServiceReadings.addTo(readings, sample);
            HostReadings.addTo(readings, sample);
        }
        return readings.snapshots();
    }
}
