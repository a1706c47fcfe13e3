package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Records that a service cannot store for a while, or that are damaged on their way. Nobody steps in. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class DeadLettersIT {
    private static final String SERVICE = """
            {"command": ["sleep", "600"], "minReplicas": 0, "maxReplicas": 1, "requestsPerSecondPerReplica": 100}""";

    private final Caller admin;
    private final Backstage backstage;

    @TempDir
    Path folder;

    DeadLettersIT(LocalStack stack) throws IOException {
        admin = stack.admin();
        backstage = new Backstage(stack);
    }

    @AfterEach
    void leave() {
        backstage.close();
    }

    private void awaitRow(String query, Object... values) {
        patiently().until(() -> !backstage.jdbc.queryForList(query, values).isEmpty());
    }

    private void awaitNothingSetAside(String service) {
        awaitRow("select where not exists (select from " + service + ".set_aside)");
    }

    /** Holds a service's outbox until the action has put a matching message there, and then rewrites that. */
    private <T> T rewriting(String service, String like, String payload, Callable<T> action) throws Exception {
        String lock = "('" + service + ".outbox'::regclass::oid::bigint)";
        backstage.jdbc.execute("select pg_advisory_lock" + lock);
        T result = action.call();
        patiently()
                .until(() -> backstage.jdbc.update(
                                "update " + service + ".outbox set payload = ? where payload like ?", payload, like)
                        > 0);
        backstage.jdbc.execute("select pg_advisory_unlock" + lock);
        return result;
    }

    private <T> T damaging(String service, String like, Callable<T> action) throws Exception {
        return rewriting(service, like, "damaged", action);
    }

    private String runUntilGate() {
        return admin.awaitRunning(admin.submit(Caller.until(folder.resolve("gate"))))
                .id();
    }

    private Path openGate() throws IOException {
        return Files.createFile(folder.resolve("gate"));
    }

    @Test
    void aLastStatusThatCannotBeStoredIsTriedAgainAndHoldsUpNoOther() throws Exception {
        String job = runUntilGate();
        backstage.jdbc.execute(
                "alter table admission.job add constraint stubborn check (id <> '%s' or state <> 'SUCCEEDED')"
                        .formatted(job));
        openGate();
        awaitRow("select from admission.set_aside where tries > 0");
        assertThat(admin.awaitEnd(admin.submit("true")).state()).isEqualTo(JobState.SUCCEEDED);

        backstage.jdbc.execute("alter table admission.job drop constraint stubborn");

        assertThat(admin.awaitEnd(job).state()).isEqualTo(JobState.SUCCEEDED);
        awaitNothingSetAside("admission");
    }

    @Test
    void aDamagedLastStatusIsAskedForAgain() throws Exception {
        String job = runUntilGate();

        damaging("allocator", "%job_changed%" + job + "%succeeded%", this::openGate);

        JobView ended = admin.awaitEnd(job);
        assertThat(ended.state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(ended.attempts().get(0).exitCode()).isZero();
    }

    @Test
    void aLastStatusThatTheReleaseGaveUpIsTakenFromItsDeadLetter() throws Exception {
        String job = runUntilGate();
        String harmless = Json.write(new JobChanged("default", "nobody", 1, JobState.QUEUED, null, List.of(), 0));
        rewriting("allocator", "%job_changed%" + job + "%succeeded%", harmless, this::openGate);
        String status =
                backstage.jdbc.queryForObject("select last_status from allocator.job where id = ?", String.class, job);
        backstage.jdbc.update("update allocator.job set last_status = null where id = ?", job);

        backstage.bus.send(new DeadLetter("weft-admission", Topic.DECISIONS.topicName() + "-0@0", "failed", status));

        assertThat(admin.awaitEnd(job).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aDamagedCancellationStillStopsTheJob() throws Exception {
        String job = runUntilGate();

        damaging("admission", "%job_cancelled%", () -> admin.client().cancel(job));

        assertThat(admin.awaitEnd(job).state()).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aJobWhoseSubmissionIsDamagedFailsAndNoOtherDoes() throws Exception {
        String healthy = runUntilGate();

        String job = damaging("admission", "%job_submitted%", () -> admin.submit("true"));

        assertThat(admin.awaitEnd(job).reason().code()).isEqualTo("dead_letter");
        openGate();
        assertThat(admin.awaitEnd(healthy).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void damagedRulesAndAServicesDefinitionAndDeletionAreSentAgain() throws Exception {
        damaging("admission", "%pool_rules%", () -> admin.send("PUT", "/v1/queues/mended", "{}"));
        awaitRow("select from allocator.pool where rules like '%mended%'");

        damaging("admission", "%service_defined%", () -> admin.send("PUT", "/v1/services/mended", SERVICE));
        awaitRow("select from allocator.service where name = 'mended'");

        damaging("admission", "%service_deleted%", () -> admin.send("DELETE", "/v1/services/mended", ""));
        awaitRow("select from allocator.service where name = 'mended' and document::json ->> 'deleted' = 'true'");
        admin.send("DELETE", "/v1/queues/mended", "");
    }

    @Test
    void aHostWhoseRegistrationWasLostIsRegisteredAgain() throws Exception {
        backstage.jdbc.update("delete from admission.host where name = 'host-2'");

        backstage.bus.send(Topic.FLEET, "host-2", "damaged");

        awaitRow("select from admission.host where name = 'host-2' and gpus = 8");
    }

    @Test
    void anOrderThatWasSetAsideDoesNotUndoALaterOne() throws Exception {
        backstage.jdbc.execute("alter table allocator.host add constraint proud check (document not like '%stale%')");
        admin.post("/v1/hosts/host-2/drain", "{\"reason\": \"stale\"}");
        awaitRow("select from allocator.set_aside");

        admin.post("/v1/hosts/host-2/resume", "");

        awaitNothingSetAside("allocator");
        backstage.jdbc.execute("alter table allocator.host drop constraint proud");
        admin.awaitEnd(admin.submit("true", "gpus", 16));
        assertThat(admin.client().hosts()).extracting(HostView::reason).containsOnlyNulls();
    }

    @Test
    void healthIsDownWhileAConsumerCannotStoreAnything() {
        admin.awaitHealth(200, "UP");
        backstage.jdbc.execute("alter table forecast.consumed rename to mislaid");
        try {
            admin.submit("true");

            assertThat(admin.awaitHealth(503, "PostgreSQL is down, or refuses")).doesNotContain("consumed", "jdbc");
        } finally {
            backstage.jdbc.execute("alter table forecast.mislaid rename to consumed");
        }
        admin.awaitHealth(200, "UP");
    }
}
