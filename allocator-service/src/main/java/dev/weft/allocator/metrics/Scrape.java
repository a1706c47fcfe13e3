package dev.weft.allocator.metrics;

import dev.weft.allocator.leader.Leaders;
import dev.weft.allocator.pool.Census;
import dev.weft.platform.metrics.Readings;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.List;
import org.springframework.stereotype.Component;

/** Reads every pool that this allocator leads. A standby has none, so sums over all allocators count a pool once. */
@Component
class Scrape implements MultiCollector {
    private final Leaders leaders;
    private final CycleMeters cycles;

    Scrape(Leaders leaders, CycleMeters cycles) {
        this.leaders = leaders;
        this.cycles = cycles;
    }

    @Override
    public MetricSnapshots collect() {
        var readings = new Readings();
        List<Census> censuses = leaders.censuses();
        cycles.keepOnly(censuses);
        for (Census census : censuses) {
            cycles.announce(census);
            PoolReadings.addTo(readings, census);
            QueueReadings.addTo(readings, census);
            ServiceReadings.addTo(readings, census);
            HostReadings.addTo(readings, census);
        }
        return readings.snapshots();
    }
}
