package dev.weft.admission.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.admission.fleet.TestFleet;
import dev.weft.admission.jobs.JobTable;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.GpuTimeMeasured;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.GpuTime;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.UsageReport;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.system.Schemas;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.node.ObjectNode;

class LedgerIT {
    @Test
    void aHoldIsCountedOnceAndCutAtMidnightAndAtAChangeOfPrice(@TempDir Path folder) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder.resolve("postgres"))) {
            postgres.start();
            var database = Schemas.migrated(postgres, "admission");
            var jdbc = new JdbcTemplate(database);
            jdbc.execute("update price set until = '2020-02-01T00:30Z'");
            jdbc.execute("insert into price values ('default', '2020-02-01T00:30Z', 'infinity', 10, 1)");
            ReplicaChanged running = twoGpusUntil(null);
            ReplicaChanged ended = twoGpusUntil(Instant.parse("2020-02-01T01:30:00Z"));

            List.of(running, ended, ended, running).forEach(new UsageLedger(jdbc, null)::record);

            assertThat(report(jdbc, Map.of()).items())
                    .extracting(row -> row.period().toString(), UsageReport.Row::gpuHours, UsageReport.Row::cost)
                    .containsExactly(tuple("2020-01-01T00:00:00Z", 0.5, 0.5), tuple("2020-02-01T00:00:00Z", 3.0, 21.0));
            assertThat(report(jdbc, Map.of("from", "2020-02-01T01:00:00Z")).totalCost())
                    .isEqualTo(10);
            assertThat(report(jdbc, Map.of("user", "x' or true --")).items()).isEmpty();

            jdbc.execute("insert into host (name, pool, gpus, url, epoch, version, cpus, memory_bytes)"
                    + " values ('h', 'default', 8, '', 0, 0, 64, 64::bigint << 30)");
            assertThat(chargeForAnHour(jdbc, "greedy", Map.of("cpus", 20, "memory", "4G")))
                    .as("12 cores beyond a GPU's 8, and no refund for its memory")
                    .isEqualTo(new UsageReport.Row(null, null, null, null, null, 1, 11.2, 12.0, 0.0, null, 0.0));
            assertThat(chargeForAnHour(jdbc, "part", Map.of("gpuFraction", 0.25, "memory", "12G")))
                    .isEqualTo(new UsageReport.Row(null, null, null, null, null, 0.25, 2.6, 0.0, 10.0, null, 0.0));

            assertBusyTimeIsCountedOnceInTheHourOfItsMeasuring(jdbc);
        }
    }

    /** The replica held two GPUs from 23:45 to 01:30. Its executor was down from 00:30 to 01:00. */
    private static void assertBusyTimeIsCountedOnceInTheHourOfItsMeasuring(JdbcTemplate jdbc) {
        GpuTimeMeasured first = measured("chat-1", "2020-01-31T23:45:00Z", 15, 30, 30);
        GpuTimeMeasured second = measured("chat-1", "2020-01-31T23:45:00Z", 45, 90, 45);
        GpuTimeMeasured pastTheEnd = measured("chat-1", "2020-02-01T01:00:00Z", 60, 120, 0);
        GpuTimeMeasured fraction = measured("part", "2021-01-01T00:00:00Z", 60, 60, 30);
        GpuTimeMeasured unknown = measured("nobody", "2020-02-01T01:00:00Z", 60, 60, 60);

        List.of(first, first, second, first, second, pastTheEnd, fraction, unknown)
                .forEach(new UsageLedger(jdbc, null)::record);

        UsageReport hours = report(jdbc, Map.of("period", "hour"));
        assertThat(hours.items())
                .extracting(UsageReport.Row::gpuHours, UsageReport.Row::measuredGpuHours, UsageReport.Row::busyGpuHours)
                .containsExactly(
                        tuple(0.5, 0.5, 0.5),
                        tuple(2.0, 1.0, 0.25),
                        tuple(1.0, 1.0, 0.0),
                        tuple(1.0, 0.0, null),
                        tuple(0.25, 0.25, 0.125));
        assertThat(List.of(hours, report(jdbc, Map.of())))
                .extracting(UsageReport::totalMeasuredGpuHours, UsageReport::totalBusyGpuHours)
                .containsOnly(tuple(2.75, 0.875));
        assertThat(report(jdbc, Map.of("user", "greedy")).totalBusyGpuHours()).isNull();
    }

    /** A host's totals some minutes after they began, in GPU-minutes. */
    private static GpuTimeMeasured measured(String id, String since, int minutes, int measured, int busy) {
        Instant start = Instant.parse(since);
        var time = new GpuTime(start, start.plusSeconds(60L * minutes), 60 * measured, 60 * busy);
        return new GpuTimeMeasured(
                "default", List.of(new GpuTimeMeasured.Part(new AttemptId(id, 1), id.startsWith("chat"), "h", time)));
    }

    /** At a price of 10 for a GPU, on one GPU of the host h. */
    private static UsageReport.Row chargeForAnHour(JdbcTemplate jdbc, String user, Map<String, Object> fields) {
        ObjectNode request = Json.MAPPER.valueToTree(fields);
        request.putArray("command").add("true");
        Instant start = Instant.parse("2021-01-01T00:00:00Z");
        var table = new JobTable();
        table.insert(new JobSubmitted(
                "default",
                user,
                user,
                null,
                start,
                JobRequest.read(request, "default").spec()));
        var attempt = new Attempt(
                1,
                List.of("h"),
                List.of("a"),
                start,
                start.plusSeconds(3600),
                null,
                null,
                null,
                null,
                null,
                List.of(),
                null);
        new UsageLedger(jdbc, new TestFleet(jdbc)).record(table.view(user), attempt);
        return report(jdbc, Map.of("user", user, "period", "all", "groupBy", ""))
                .items()
                .get(0);
    }

    private static UsageReport report(JdbcTemplate jdbc, Map<String, String> query) {
        return new UsageReports(jdbc).read(UsageQuery.read(name -> Optional.ofNullable(query.get(name))), 0, 10);
    }

    private static ReplicaChanged twoGpusUntil(Instant end) {
        Instant start = Instant.parse("2020-01-31T23:45:00Z");
        var attempt = new Attempt(
                1, List.of("h"), List.of("a", "b"), start, end, null, null, null, null, null, List.of(), null);
        return new ReplicaChanged("default", "chat", "chat-1", 1, "ann", "default", List.of(), attempt, null);
    }
}
