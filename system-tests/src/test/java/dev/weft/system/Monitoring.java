package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.services.Load;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Checks what Prometheus makes of a stack with one idle host of two GPUs, and leaves it idle again. */
record Monitoring(Prometheus prometheus, Caller admin, Bus bus) {
    private static final Duration WATCHED = Duration.ofSeconds(4);
    private static final double SECONDS_PER_HOUR = 3600;

    /** The ledger counts up to a moment between {@code asked} and {@code answered}. */
    private record Ledger(Instant asked, double gpuHours, double cost, Instant answered) {}

    void assertUtilizationAndCostAgreeWithTheLedger(Path gate) throws Exception {
        var panels = new Dashboards("default", WATCHED);
        patiently().until(() -> prometheus.value(panels.query("Held")) == 0);
        double ended = ledger().gpuHours();
        String job = admin.submit(until(gate), "class", "spot", "checkpoint", Map.of("mode", "none"));
        admin.awaitRunning(job);
        patiently().until(() -> ledger().gpuHours() > ended && prometheus.value(panels.query("Cost per hour")) > 0);

        // One slow scrape leaves a gap in the series.
        patiently().untilAsserted(() -> compareWithTheLedger(panels));
        Files.createFile(gate);
        admin.awaitEnd(job);
    }

    private void compareWithTheLedger(Dashboards panels) throws Exception {
        Ledger first = ledger();
        patiently()
                .until(() -> Duration.between(first.answered(), Instant.now()).compareTo(WATCHED) > 0);
        Ledger last = ledger();

        double least = hours(first.answered(), last.asked());
        double most = hours(first.asked(), last.answered());
        double gpus = 2 * prometheus.valueAt(panels.query("Held"), last.asked());
        double costPerHour = prometheus.valueAt(panels.query("Cost per hour"), last.asked());
        assertThat(last.gpuHours() - first.gpuHours()).isBetween(gpus * least, gpus * most);
        assertThat(last.cost() - first.cost()).isBetween(costPerHour * least, costPerHour * most);
        // Prometheus 2 counts the samples at both ends of a range, and Prometheus 3 those at one.
        assertThat(prometheus.valueAt(panels.query("GPU-hours held"), last.asked()) * SECONDS_PER_HOUR)
                .isCloseTo(gpus * WATCHED.toSeconds(), within(1.01));
    }

    private Ledger ledger() throws IOException, InterruptedException {
        Instant asked = Instant.now();
        JsonNode usage = json(admin.get("/v1/usage?pool=default"));
        return new Ledger(
                asked,
                usage.get("totalGpuHours").asDouble(),
                usage.get("totalCost").asDouble(),
                Instant.now());
    }

    private static double hours(Instant from, Instant to) {
        return Duration.between(from, to).toNanos()
                / (double) Duration.ofHours(1).toNanos();
    }

    void assertEveryDashboardAndAlertFindsData() throws Exception {
        try (var receiver = new WebhookReceiver()) {
            admin.client().putQueue("hooked", Map.of("webhook", receiver.url()));
            assertEveryQueryFindsData();
            admin.send("DELETE", "/v1/queues/hooked", "");
        }
    }

    private void assertEveryQueryFindsData() throws Exception {
        var everyPool = new Dashboards(".*", Duration.ofHours(1));
        List<String> empty = new ArrayList<>(everyPool.queries());
        empty.addAll(Dashboards.metricsOfAlerts());
        assertThat(empty).hasSizeGreaterThan(50);
        String service = "{\"command\": [\"sleep\", \"600\"], \"requestsPerSecondPerReplica\": 10}";
        assertThat(admin.send("PUT", "/v1/services/chat", service).statusCode()).isIn(200, 201);

        patiently().pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            sendWhatPretendGpusAndAnIdleServiceLack();
            empty.retainAll(prometheus.withoutData(empty));
            assertThat(empty).isEmpty();
            assertThat(prometheus.value("up")).isEqualTo(5);
            assertThat(prometheus.value(everyPool.query("Shortfall"))).isEqualTo(2.5);
            assertThat(prometheus.value(new Dashboards("measured", WATCHED).query("Really busy")))
                    .isEqualTo(0.4);
        });
        admin.send("DELETE", "/v1/services/chat", "");
    }

    /** A host with readings and a broken GPU, 25 requests a second, and a forecast. */
    private void sendWhatPretendGpusAndAnIdleServiceLack() throws Exception {
        Instant now = Instant.now();
        List<HostReport.Gpu> gpus = List.of(
                new HostReport.Gpu("GPU-busy", "NVIDIA H200", 80, 1000, 4000, 350.0, 61, false, null),
                new HostReport.Gpu(
                        "GPU-broken", "NVIDIA H200", 0, 0, 4000, 70.0, 30, false, "uncorrected memory errors"));
        bus.send(new HostReport(
                "measured",
                "measured-1",
                "http://127.0.0.1:1",
                "127.0.0.1",
                20_000,
                Set.of(),
                false,
                "journal",
                SetVersion.NONE,
                gpus,
                List.of(),
                null,
                null,
                null,
                null));
        bus.send(new TrafficCounted(
                "default", "chat", "balancer", now.minusSeconds(1), Duration.ofSeconds(1), 25, 1, null, Map.of()));
        bus.send(new DemandForecast(
                "default",
                "chat",
                now,
                Load.REQUESTS_PER_SECOND,
                now,
                Duration.ofHours(1),
                List.of(20.0),
                List.of(30.0),
                true));
    }
}
