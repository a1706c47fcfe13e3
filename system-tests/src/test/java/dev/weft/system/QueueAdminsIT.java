package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.jobs.Reason;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What a queue's admins may do to its jobs, and all that they may not. The lead is an admin of "led" alone. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class QueueAdminsIT {
    /** Each test has a name of its own, and so an audit record of its own. */
    private final String name = "lead-" + UUID.randomUUID();

    private final Reason byLead = new Reason("cancelled", "cancelled on request by " + name);
    private final Caller admin;
    private final Caller lead;
    private final Caller ann;

    @TempDir
    Path folder;

    QueueAdminsIT(Caller admin) {
        this.admin = admin;
        lead = caller(name, Role.USER);
        ann = caller("ann", Role.USER);
        admin.client().putQueue("led", Map.of("members", List.of("ann"), "admins", List.of(name), "maxPriority", 8));
        admin.client().putQueue("unled", Map.of("members", List.of("ann")));
    }

    @Test
    void theyReadUpdateAndCancelAndTheOwnerAndTheAuditRecordSayWho() throws Exception {
        String running = ann.submit("echo loss; sleep 600", "queue", "led");
        String array = ann.submit("true", "queue", "led", "after", List.of(running), "array", Map.of("count", 2));
        String own = lead.submit("true", "queue", "led", "after", List.of(running));
        ann.awaitRunning(running);

        patiently().until(() -> lead.client().logs(running).equals("loss\n"));
        assertThat(status(lead, "PUT", array + "/priority", "{\"priority\": 9}"))
                .isEqualTo(422);
        assertThat(status(lead, "PUT", array + "/priority", "{\"priority\": 8}"))
                .isEqualTo(200);
        assertThat(ann.client().get(array + "_1").spec().policy().priority()).isEqualTo(8);
        List.of(own, array, running).forEach(lead.client()::cancel);

        assertThat(List.of(running, array, array + "_0", array + "_1"))
                .map(ann::awaitEnd)
                .map(JobView::reason)
                .containsOnly(byLead);
        assertThat(lead.awaitEnd(own).reason().message()).isEqualTo("cancelled on request");
        awaitAudit(
                "POST /v1/jobs/" + running + "/cancel 200 ",
                "POST /v1/jobs/" + array + "/cancel 200 ",
                "PUT /v1/jobs/" + array + "/priority 200 {\"priority\":8}");
    }

    @Test
    void theyUpdateWithinTheQueuesLimitsAndCannotForce() throws Exception {
        String job = ann.submit("sleep 600", "queue", "led", "timeLimit", "1h", "env", Map.of("KEY", "hunter2"));
        ann.awaitRunning(job);

        assertThat(status(lead, "PATCH", job, "{\"timeLimit\": \"2h\", \"force\": true}"))
                .isEqualTo(403);
        assertThat(status(lead, "PATCH", job, "{\"priority\": 9}")).isEqualTo(422);
        String change = "{\"timeLimit\":\"2h\",\"priority\":8}";
        assertThat(lead.send("PATCH", "/v1/jobs/" + job, change).body())
                .contains(job)
                .doesNotContain("hunter2");

        assertThat(ann.client().get(job).spec().policy())
                .extracting(PolicySpec::timeLimit, PolicySpec::priority)
                .containsExactly(Duration.ofHours(2), 8);
        awaitAudit("PATCH /v1/jobs/" + job + " 200 " + change);
        ann.client().cancel(job);
    }

    @Test
    void aCancellationByLabelStaysWithinTheirQueues() throws Exception {
        Map<String, String> labels = Map.of("sweep", name);
        String inside = ann.submit("sleep 600", "queue", "led", "labels", labels);
        String outside = ann.submit("sleep 600", "queue", "unled", "labels", labels);
        String query = "label=sweep=" + name + "&user=ann";

        assertThat(status(lead, "POST", "cancel?" + query + "&queue=unled", "")).isEqualTo(403);
        assertThat(json(lead.post("/v1/jobs/cancel?" + query, ""))
                        .path("cancelled")
                        .asInt())
                .isEqualTo(1);

        assertThat(ann.awaitEnd(inside).reason()).isEqualTo(byLead);
        assertThat(ann.client().get(outside).state()).isNotIn(JobState.STOPPING, JobState.CANCELLED);
        awaitAudit("POST /v1/jobs/cancel 200 " + query);
        ann.client().cancel(outside);
    }

    @Test
    void theyGetNothingElseAndNoOtherRoleOfTheirNameGetsAnything() throws Exception {
        ann.send("PUT", "/v1/secrets/anns-own", "{\"value\": \"private\"}");
        ann.send("PUT", "/v1/secrets/the-teams", "{\"value\": \"shared\", \"queue\": \"led\"}");
        String inside =
                ann.submit("sleep 600", "queue", "led", "env", Map.of("KEY", "hunter2"), "ports", List.of(8888));
        String outside = ann.submit("sleep 600", "queue", "unled");
        ann.awaitRunning(inside);
        Caller viewer = caller(name, Role.VIEWER);

        List<HttpResponse<String>> refused = new ArrayList<>(List.of(
                lead.post("/v1/jobs/" + inside + "/exec", "{\"command\": [\"true\"]}"),
                lead.post("/v1/jobs/" + inside + "/tunnels", "{\"port\": 8888}"),
                lead.get("/v1/jobs/" + inside + "/files"),
                lead.get("/v1/jobs/" + inside + "/files/content?path=a"),
                lead.post("/v1/jobs", "{\"command\": [\"true\"], \"queue\": \"unled\"}"),
                lead.send("PUT", "/v1/secrets/the-teams", "{\"value\": \"mine\", \"queue\": \"led\"}"),
                lead.send("PUT", "/v1/queues/led", "{}"),
                lead.send("DELETE", "/v1/queues/led", "")));
        ann.client().putService("anns", Map.of("command", List.of("sleep", "600"), "queue", "led", "minReplicas", 0));
        refused.add(lead.get("/v1/services/anns/logs"));
        refused.add(lead.send("DELETE", "/v1/services/anns", ""));
        ann.send("DELETE", "/v1/services/anns", "");
        refused.addAll(tryToManage(lead, outside));
        refused.addAll(tryToManage(viewer, inside));
        refused.addAll(tryToManage(caller(name, Role.CLIENT), inside));
        refused.addAll(tryToManage(caller("bob", Role.USER), inside));

        assertThat(refused)
                .allSatisfy(
                        reply -> assertThat(reply.statusCode()).as("%s", reply).isEqualTo(403));
        assertThat(lead.get("/v1/secrets").body()).contains("the-teams").doesNotContain("anns-own");
        assertThat(viewer.get("/v1/secrets").body()).doesNotContain("the-teams");
        assertThat(List.of(
                        lead.get("/v1/jobs/" + inside),
                        lead.get("/v1/jobs?queue=led"),
                        lead.post("/v1/jobs/" + inside + "/cancel", "")))
                .allSatisfy(reply -> assertThat(reply.body()).contains(inside).doesNotContain("hunter2"));
        ann.client().cancel(outside);
        ann.send("DELETE", "/v1/secrets/anns-own", "");
        ann.send("DELETE", "/v1/secrets/the-teams", "");
    }

    @Test
    @Timeout(120)
    void aRemovalEndsTheirOpenLogsAtOnce() throws Exception {
        Path gate = folder.resolve("gate");
        String job = ann.submit("echo before; " + until(gate) + "echo after; sleep 600", "queue", "led");
        ann.awaitRunning(job);
        Iterator<String> lines =
                lead.lines("/v1/jobs/" + job + "/logs?follow=true").body().iterator();
        assertThat(lines.next()).isEqualTo("before");

        admin.client().putQueue("led", Map.of());
        Files.createFile(gate);

        assertThatThrownBy(lines::next).isInstanceOf(UncheckedIOException.class);
        assertThat(tryToManage(lead, job)).map(HttpResponse::statusCode).containsOnly(403);
        ann.client().cancel(job);
    }

    @Test
    @Timeout(120)
    void anOpenLogEndsWhenItsJobGoesToAnotherQueue() throws Exception {
        Path gate = folder.resolve("gate");
        String first = admin.submit(until(gate));
        String job = ann.submit("echo elsewhere", "queues", List.of("led", "unled"), "after", List.of(first));
        Iterator<String> lines =
                lead.lines("/v1/jobs/" + job + "/logs?follow=true").body().iterator();

        admin.client().putQueue("led", Map.of("members", List.of(), "admins", List.of(name)));
        Files.createFile(gate);

        assertThat(ann.awaitEnd(job).spec().queue()).isEqualTo("unled");
        assertThatThrownBy(lines::next).isInstanceOf(UncheckedIOException.class);
    }

    private static List<HttpResponse<String>> tryToManage(Caller caller, String id) throws Exception {
        String job = "/v1/jobs/" + id;
        return List.of(
                caller.get(job + "/logs"),
                caller.post(job + "/cancel", ""),
                caller.send("PATCH", job, "{\"priority\": 1}"),
                caller.send("PUT", job + "/priority", "{\"priority\": 1}"));
    }

    private static int status(Caller caller, String method, String belowJobs, String body) throws Exception {
        return caller.send(method, "/v1/jobs/" + belowJobs, body).statusCode();
    }

    private void awaitAudit(String... newestFirst) {
        patiently()
                .untilAsserted(() -> assertThat(json(admin.get("/v1/audit?user=" + name))
                                .path("items")
                                .valueStream()
                                .map(action -> String.join(
                                        " ",
                                        action.path("method").asString(),
                                        action.path("path").asString(),
                                        action.path("status").toString(),
                                        action.path("detail").stringValue(""))))
                        .containsExactly(newestFirst));
    }

    private Caller caller(String user, Role role) {
        return new Caller(admin.url(), admin.client().createToken(user, role));
    }
}
