package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.executor.disk.CurrentAccount;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tokens and secrets. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class AccessIT {
    private final LocalStack stack;
    private final Caller admin;
    private final Path folder;

    AccessIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
        this.folder = stack.folder();
    }

    private Caller caller(String user, Role role) {
        return new Caller(admin.url(), admin.client().createToken(user, role));
    }

    @Test
    void aSecretReachesItsJobAndIsWrittenNowhere() throws Exception {
        String value = "hf_" + UUID.randomUUID() + " 'é\"\nsecond line";
        String mark = value.substring(0, 20);
        Path file = Files.writeString(folder.resolve("value"), "\uFEFF" + value + "\r\n");
        assertThat(stack.run("secret", "put", "hf", "--data", "data", "--file", "value")
                        .awaitExit())
                .isZero();
        Files.delete(file);
        Path gate = folder.resolve("gate");
        String body = Json.write(Map.of(
                "command", List.of("sh", "-c", "printf %s \"$HF\" | base64 -w0; " + until(gate)),
                "env", Map.of("PLAIN", "a-plain-value"),
                "secretEnv", Map.of("HF", "hf")));

        String id = json(admin.post("/v1/jobs", body, "Idempotency-Key", "once"))
                .path("id")
                .asString();

        admin.awaitRunning(id);
        for (String route : List.of("/v1/jobs", "/v1/jobs/" + id, "/v1/secrets", "/v1/secrets/hf", "/v1/hosts")) {
            assertThat(admin.get(route).body()).doesNotContain(mark);
        }
        assertThat(Disk.filesHolding(mark, folder)).isEmpty();
        assertThat(Disk.filesHolding("a-plain-value", folder))
                .as("the same search finds what is not secret")
                .isNotEmpty();
        Files.createFile(gate);
        admin.awaitEnd(id);
        assertThat(new String(Base64.getDecoder().decode(admin.client().logs(id)), UTF_8))
                .isEqualTo(value);

        assertThat(admin.send("DELETE", "/v1/secrets/hf", "").statusCode()).isEqualTo(204);
        assertThat(admin.post("/v1/jobs", body, "Idempotency-Key", "once").statusCode())
                .isEqualTo(200);
        var refused = admin.post("/v1/jobs", body);
        assertThat(refused.statusCode()).isEqualTo(422);
        assertThat(json(refused).path("field").asString()).isEqualTo("secretEnv.HF");
    }

    @Test
    void aSecretIsForOneQueueAndOnlyItsOwnerChangesIt() throws Exception {
        Caller ann = caller("ann", Role.USER);
        Caller bob = caller("bob", Role.USER);
        admin.send("PUT", "/v1/queues/secretive", "{}");
        String secret = "{\"value\": \"x\", \"queue\": \"secretive\"}";
        assertThat(ann.send("PUT", "/v1/secrets/anns", secret).statusCode()).isEqualTo(200);

        assertThat(bob.send("PUT", "/v1/secrets/anns", secret).statusCode()).isEqualTo(403);
        assertThat(bob.send("DELETE", "/v1/secrets/anns", "").statusCode()).isEqualTo(403);
        assertThat(admin.send("PUT", "/v1/secrets/anns", secret).statusCode()).isEqualTo(200);
        var refused = ann.post("/v1/jobs", "{\"command\": [\"true\"], \"secretEnv\": {\"A\": \"anns\"}}");
        assertThat(refused.statusCode()).isEqualTo(422);
        assertThat(refused.body()).contains("does not exist among those of ann or of the queue default");
        for (String bad :
                List.of("{\"value\": hunter2}", "{\"value\": [\"hunter2\"]}", "{\"value\": \"hunter2\\u0000\"}")) {
            var reply = ann.send("PUT", "/v1/secrets/anns", bad);
            assertThat(reply.statusCode()).isEqualTo(400);
            assertThat(reply.body()).doesNotContain("hunter2");
        }
    }

    @Test
    void adminActionsAndTriesAtThemAreRecordedWithoutAnySecret() throws Exception {
        Caller eve = caller("eve", Role.ADMIN);
        String token = eve.client().createToken("mal", Role.USER);
        eve.send("PUT", "/v1/queues/audited", "{\"maxGpus\": 3}");
        eve.send("PUT", "/v1/secrets/audited", "{\"value\": \"hunter2\"}");
        eve.send("PUT", "/v1/queues/audited", "{\"value\": \"hunter2\"}");
        eve.get("/v1/queues");
        new Caller(admin.url(), token).send("DELETE", "/v1/queues/audited", "");

        // The outcome is written just after the reply is sent.
        List<AuditRecord> eves = Caller.patiently()
                .until(() -> audit("eve"), all -> all.stream().allMatch(action -> action.status() != null));
        assertThat(eves)
                .map(action -> action.method() + " " + action.path() + " " + action.status())
                .containsExactly(
                        "PUT /v1/queues/audited 400",
                        "PUT /v1/secrets/audited 200",
                        "PUT /v1/queues/audited 200",
                        "POST /v1/tokens 201");
        assertThat(eves.get(2).detail()).isEqualTo("{\"maxGpus\":3}");
        assertThat(eves.get(3).detail()).contains("\"mal\"");
        Caller.patiently()
                .untilAsserted(
                        () -> assertThat(audit("mal")).map(AuditRecord::status).containsExactly(403));
        assertThat(admin.get("/v1/audit?limit=1000").body()).doesNotContain("hunter2", token);

        String next = json(admin.get("/v1/audit?user=eve&limit=3")).path("next").asString();
        assertThat(json(admin.get("/v1/audit?user=eve&cursor=" + next)).path("items"))
                .hasSize(1);
        Jvm command = stack.weft("audit", "--user", "mal");
        assertThat(command.awaitExit()).isZero();
        assertThat(command.said()).hasLineCount(2).contains("DELETE /v1/queues/audited", "403");
    }

    @Test
    void anActionThatIgnoresItsBodyIsRecordedWithoutIt() throws Exception {
        int status = caller("tidy", Role.ADMIN)
                .post("/v1/hosts/host-1/resume", "not JSON")
                .statusCode();

        assertThat(status).isBetween(200, 204);
        Caller.patiently()
                .untilAsserted(() -> assertThat(audit("tidy"))
                        .singleElement()
                        .extracting(AuditRecord::status, AuditRecord::detail)
                        .containsExactly(status, null));
    }

    private List<AuditRecord> audit(String user) throws Exception {
        return List.of(Json.MAPPER.treeToValue(
                json(admin.get("/v1/audit?user=" + user)).path("items"), AuditRecord[].class));
    }

    @Test
    void aTokenIsStoredOnlyAsItsHashAndItsJobsRunAsItsAccountWhichCannotReadTheStack() throws Exception {
        Jvm create = stack.run("token", "create", "cat", "--data", "data", "--uid", "61234", "--gids", "7,8");
        assertThat(create.awaitExit()).isZero();
        var cat = new Caller(admin.url(), create.said().strip());

        JobView job = cat.awaitEnd(cat.submit(
                "id -u; id -G; touch $WEFT_CHECKPOINT_DIR/mine mine && echo writes; cd $DATA && for f in $NAMES; do [ ! -r $f ] || echo $f is open; done",
                "env",
                Map.of(
                        "DATA",
                        folder.resolve("data").toString(),
                        "NAMES",
                        "admin.token join.token secrets.key lock logs executor/lock executor/hosts")));

        assertThat(Disk.filesHolding(PublicKeyPin.strip(cat.token()), folder.resolve("data")))
                .isEmpty();
        if (CurrentAccount.isRoot()) {
            assertThat(cat.client().logs(job.id())).isEqualTo("61234\n7 8\nwrites\n");
        } else {
            assertThat(job.reason().message()).contains("cannot run a process as uid 61234");
        }
    }
}
