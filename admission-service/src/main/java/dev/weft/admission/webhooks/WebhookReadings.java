package dev.weft.admission.webhooks;

import dev.weft.contracts.sharing.WebhookStatus;
import dev.weft.platform.metrics.Readings;
import dev.weft.platform.metrics.Readings.Metric;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;

/** How far each queue's webhook is behind. Every instance reads the same figures from the database. */
@Component
class WebhookReadings implements MultiCollector {
    private static final Metric PENDING =
            new Metric("weft_webhook_pending_events", "The events that a queue's webhook has not yet taken");
    private static final Metric LAG =
            new Metric("weft_webhook_lag_seconds", "How long the oldest event has waited for a queue's webhook");
    private static final Metric GIVEN_UP =
            new Metric("weft_webhook_given_up_events_total", "The events that a queue's webhook will never get");

    private final WebhookTable webhooks;

    WebhookReadings(WebhookTable webhooks) {
        this.webhooks = webhooks;
    }

    @Override
    public MetricSnapshots collect() {
        var readings = new Readings();
        stored().forEach((queue, status) -> {
            Labels labels = Labels.of("queue", queue);
            Instant since = status.pendingSince();
            readings.add(PENDING, labels, status.pending());
            readings.add(
                    LAG,
                    labels,
                    since == null
                            ? 0
                            : Math.max(0, Duration.between(since, Instant.now()).toSeconds()));
            readings.add(GIVEN_UP, labels, status.givenUp());
        });
        return readings.snapshots();
    }

    /** Empty while the database is down, so that the other metrics are still served. */
    private Map<String, WebhookStatus> stored() {
        try {
            return webhooks.statuses();
        } catch (DataAccessException down) {
            return Map.of();
        }
    }
}
