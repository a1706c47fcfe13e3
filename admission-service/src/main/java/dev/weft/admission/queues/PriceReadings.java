package dev.weft.admission.queues;

import dev.weft.contracts.sharing.PoolView;
import dev.weft.contracts.sharing.UsageReport.UseClass;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.util.List;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;

/** The pools' prices, by which a dashboard multiplies the GPUs that each queue holds. */
@Component
class PriceReadings implements MultiCollector {
    private static final Metric PRICE = new Metric("weft_pool_gpu_second_price", "What a GPU costs for a second");

    private final PoolTable pools;

    PriceReadings(PoolTable pools) {
        this.pools = pools;
    }

    @Override
    public MetricSnapshots collect() {
        var readings = new Readings();
        for (PoolView pool : stored()) {
            double price = pool.spec().pricePerGpuHour() / Duration.ofHours(1).toSeconds();
            Labels labels = Labels.of("pool", pool.name());
            readings.add(PRICE, labels.add("class", UseClass.ON_DEMAND.wireName()), price);
            readings.add(
                    PRICE,
                    labels.add("class", UseClass.SPOT.wireName()),
                    price * pool.spec().spotFactor());
            readings.add(PRICE, labels.add("class", UseClass.SERVICE.wireName()), price);
        }
        return readings.snapshots();
    }

    /** Empty while the database is down, so that the other metrics are still served when they are needed most. */
    private List<PoolView> stored() {
        try {
            return pools.after("", Integer.MAX_VALUE);
        } catch (DataAccessException down) {
            return List.of();
        }
    }
}
