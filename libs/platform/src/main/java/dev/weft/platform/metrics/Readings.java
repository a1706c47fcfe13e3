package dev.weft.platform.metrics;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The values collected for one scrape. Unlike Micrometer's meters they are not remembered, so the series of a host,
 * queue or service end when it is deleted.
 */
public final class Readings {
    private static final String COUNTER_SUFFIX = "_total";

    /** A gauge, or by Prometheus's convention a counter if the name ends in {@code _total}. */
    public record Metric(String name, String help) {}

    private final Map<Metric, Map<Labels, Double>> series = new HashMap<>();

    /** Values with the same labels are summed. A null value is left out, so that unknown is not shown as zero. */
    public void add(Metric metric, Labels labels, @Nullable Number value) {
        if (value != null) {
            series.computeIfAbsent(metric, first -> new HashMap<>()).merge(labels, value.doubleValue(), Double::sum);
        }
    }

    public MetricSnapshots snapshots() {
        return new MetricSnapshots(series.entrySet().stream()
                .map(metric -> snapshot(metric.getKey(), metric.getValue()))
                .toList());
    }

    private static MetricSnapshot snapshot(Metric metric, Map<Labels, Double> values) {
        if (metric.name().endsWith(COUNTER_SUFFIX)) {
            CounterSnapshot.Builder counter = CounterSnapshot.builder()
                    .name(metric.name().substring(0, metric.name().length() - COUNTER_SUFFIX.length()))
                    .help(metric.help());
            values.forEach((labels, value) -> counter.dataPoint(new CounterDataPointSnapshot(value, labels, null, 0)));
            return counter.build();
        }
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(metric.name()).help(metric.help());
        values.forEach((labels, value) -> gauge.dataPoint(new GaugeDataPointSnapshot(value, labels, null)));
        return gauge.build();
    }
}
