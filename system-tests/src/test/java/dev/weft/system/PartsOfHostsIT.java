package dev.weft.system;

import static dev.weft.system.Caller.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.UsageReport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** CPU jobs and fractions, from their submission to their bill. */
@ExtendWith(SharedStack.class)
class PartsOfHostsIT {
    private static final String QUEUE = "parts";

    private final LocalStack stack;
    private final Caller admin;

    PartsOfHostsIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
    }

    private String weft(String... words) throws Exception {
        Jvm command = stack.run(
                Stream.concat(Stream.of(words), Stream.of("--data", "data")).toArray(String[]::new));
        assertThat(command.awaitExit()).as(command::said).isZero();
        return command.said();
    }

    private static double hours(JobView job) {
        Attempt attempt = job.attempts().get(0);
        return Duration.between(attempt.startedAt(), attempt.endedAt()).toNanos() / 3.6e12;
    }

    @Test
    void aCpuJobAndTwoFractionsRunTogetherAndAreCharged(@TempDir Path folder) throws Exception {
        admin.client().putQueue(QUEUE, Map.of());
        Path gate = folder.resolve("gate");
        String cpu = admin.submit(Caller.until(gate), "queue", QUEUE, "gpus", 0);
        String quarter = admin.submit(Caller.until(gate), "queue", QUEUE, "gpuFraction", 0.25);
        String half = admin.submit(Caller.until(gate), "queue", QUEUE, "gpuFraction", 0.5);

        assertThat(admin.awaitRunning(cpu).attempts().get(0).gpus()).isEmpty();
        assertThat(admin.awaitRunning(quarter).attempts().get(0).gpus())
                .hasSize(1)
                .isEqualTo(admin.awaitRunning(half).attempts().get(0).gpus());
        assertThat(weft("hosts")).contains(" 0.75 ", cpu, quarter, half);
        assertThat(weft("grid")).contains("0.25 by " + quarter, "0.5 by " + half, cpu + " sh (1 core, 1G)");

        Files.createFile(gate);
        List<JobView> ended = Stream.of(cpu, quarter, half).map(admin::awaitEnd).toList();
        assertThat(ended).extracting(JobView::state).containsOnly(JobState.SUCCEEDED);

        UsageReport used = Json.read(admin.get("/v1/usage?queue=" + QUEUE).body(), UsageReport.class);
        double cpuHours = hours(ended.get(0));
        double gpuHours = 0.25 * hours(ended.get(1)) + 0.5 * hours(ended.get(2));
        double price =
                json(admin.get("/v1/pools/default")).path("pricePerGpuHour").asDouble();
        assertThat(used.totalGpuHours()).isCloseTo(gpuHours, withinPercentage(0.01));
        assertThat(used.totalCpuHours()).isCloseTo(cpuHours, withinPercentage(0.01));
        assertThat(used.totalMemoryGibHours()).isCloseTo(cpuHours, withinPercentage(0.01));
        assertThat(used.totalCost()).isCloseTo(price * (gpuHours + 0.011 * cpuHours), withinPercentage(0.01));
    }

    @Test
    void aJobThatNoHostCouldHoldIsRefused() throws Exception {
        var reply = admin.post("/v1/jobs", "{\"command\": [\"true\"], \"memory\": \"60T\"}");

        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(422);
        assertThat(json(reply).path("code").asString()).isEqualTo("too_much_memory");
    }

    @Test
    void aPoolKeepsThatItIsNotContiguousWhenAnotherSettingChanges() throws Exception {
        weft("pool", "put", "switched", "--no-contiguous");
        JsonNode pool = Json.MAPPER.readTree(weft("pool", "put", "switched", "--price-per-cpu-hour", "0.25", "--json"));
        admin.send("DELETE", "/v1/pools/switched", "");

        assertThat(pool.path("contiguous").booleanValue()).isFalse();
        assertThat(pool.path("pricePerCpuHour").doubleValue()).isEqualTo(0.25);
        assertThat(pool.path("pricePerGibHour").isNull()).isTrue();
        assertThat(json(admin.get("/v1/pools/default")).path("contiguous").booleanValue())
                .isTrue();
    }
}
