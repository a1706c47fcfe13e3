package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Estimates as a user sees them. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class EstimatesIT {
    private final Caller user;

    EstimatesIT(Caller user) {
        this.user = user;
    }

    @Test
    void aJobThatOverrunsIsExpectedToEndLaterAndLater() {
        String id = user.submit("sleep 600", "type", "batch_inference", "gpuHours", 1e-6);
        Instant first = user.awaitJob(id, job -> job.expectedEnd() != null).expectedEnd();
        assertThat(first).isBefore(Instant.now().plus(Duration.ofMinutes(1)));

        user.awaitJob(id, job -> job.expectedEnd() != null && job.expectedEnd().isAfter(first.plusSeconds(1)));
        JobView ended = user.awaitEnd(user.client().cancel(id).id());
        assertThat(ended.expectedEnd()).isNull();
    }

    @Test
    void aSweepsQueuedTrialsFollowWhatTheFirstOnesTook(@TempDir Path gates) throws Exception {
        user.awaitEnd(user.submit("true", "name", "renewed-sweep"));
        // The last trial needs every GPU, so this job keeps it queued.
        String holder = user.submit(Caller.until(gates.resolve("never")));
        List<String> first = IntStream.range(0, 15)
                .mapToObj(trial -> user.submit(Caller.until(gates.resolve("go")) + "sleep 3", "name", "renewed-sweep"))
                .toList();
        user.awaitRunning(holder);
        first.forEach(user::awaitRunning);
        String queued = user.submit("sleep 3", "name", "renewed-sweep", "gpus", 16);
        Estimate early = user.awaitJob(queued, job -> job.estimate().basis() == Estimate.Basis.NAME_HISTORY)
                .estimate();
        assertThat(early.p50GpuHours() * 3600).isLessThan(2);

        Files.createFile(gates.resolve("go"));
        first.forEach(user::awaitEnd);

        JobView renewed = user.awaitJob(queued, job -> job.estimate().p50GpuHours() * 3600 > 3 / 1.25);
        assertThat(renewed.state()).isEqualTo(JobState.QUEUED);
        assertThat(renewed.estimate().basis()).isEqualTo(Estimate.Basis.NAME_HISTORY);
        List.of(queued, holder)
                .forEach(id -> user.awaitEnd(user.client().cancel(id).id()));
    }

    @Test
    void noEstimateExceedsWhatTheTimeLimitAllows() throws Exception {
        double allowed = 10.0 / 3600;
        String job = "{\"command\": [\"true\"], \"gpus\": 1, \"timeLimit\": \"10s\"}";

        Estimate dry = Json.MAPPER.treeToValue(
                Caller.json(user.post("/v1/jobs?dryRun=true", job)).get("estimate"), Estimate.class);
        JobView accepted = Json.read(user.post("/v1/jobs", job).body(), JobView.class);
        JobView ended = user.awaitEnd(accepted.id());

        assertThat(List.of(dry, accepted.estimate(), ended.estimate())).allSatisfy(estimate -> {
            assertThat(estimate.p50GpuHours()).isPositive().isLessThanOrEqualTo(estimate.p90GpuHours());
            assertThat(estimate.p90GpuHours()).isLessThanOrEqualTo(allowed);
        });
    }
}
