package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Whose a secret is, and whose value reaches a job or a service. A value is printed in capitals, which are not masked. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class SecretScopesIT {
    private static final String PRINT = "echo $KEY | tr a-z A-Z";
    private static final String SERVICE = "/v1/services/keeper";

    private final LocalStack stack;
    private final Caller admin;
    private final Caller ann;
    private final Caller bob;
    private final Caller cat;

    /** Each test has a name of its own. */
    private final String name = "key-" + UUID.randomUUID();

    @TempDir
    Path folder;

    SecretScopesIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
        ann = new Caller(admin.url(), admin.client().createToken("ann", Role.USER));
        bob = new Caller(admin.url(), admin.client().createToken("bob", Role.USER));
        cat = new Caller(admin.url(), admin.client().createToken("cat", Role.USER));
    }

    @AfterEach
    void deleteTheService() throws Exception {
        admin.send("DELETE", SERVICE, "");
        patiently().until(() -> admin.client().grid().services().isEmpty());
    }

    @Test
    void aSecretWithNoQueueIsItsOwnersAloneInEveryQueue() throws Exception {
        admin.send("PUT", "/v1/queues/faraway", "{}");
        put(ann, "anns", null);

        assertThat(printed(ann, submit(ann, "queue", "faraway"))).isEqualTo("ANNS");
        for (Caller other : List.of(bob, admin)) {
            var refused = other.post(
                    "/v1/jobs", Json.write(Map.of("command", List.of("true"), "secretEnv", Map.of("KEY", name))));
            assertThat(refused.statusCode()).isEqualTo(422);
            assertThat(json(refused).path("field").asString()).isEqualTo("secretEnv.KEY");
        }
        assertThat(listedFor(bob)).isEmpty();
        assertThat(listedFor(new Caller(admin.url(), admin.client().createToken("ann", Role.VIEWER))))
                .isEmpty();
        assertThat(delete(bob, "?user=ann")).isEqualTo(404);
        assertThat(listedFor(ann)).containsExactly("ann:");
    }

    @Test
    void eachOwnerAndEachQueueHasNamesOfItsOwnAndOnesOwnWins() throws Exception {
        admin.send("PUT", "/v1/queues/faraway", "{}");
        put(ann, "anns", null);
        put(bob, "bobs", null);
        put(bob, "here", "default");
        put(bob, "there", "faraway");

        List<String> jobs = List.of(submit(ann), submit(bob), submit(cat), submit(cat, "queue", "faraway"));

        assertThat(jobs).map(id -> printed(admin, id)).containsExactly("ANNS", "BOBS", "HERE", "THERE");
        assertThat(listedFor(admin)).containsExactly("ann:", "bob:", "bob:default", "bob:faraway");
    }

    @Test
    void aNameAloneDeletesOnesOwnFirstAndIsRefusedWhereItFitsSeveral() throws Exception {
        admin.send("PUT", "/v1/queues/faraway", "{}");
        put(ann, "anns", null);
        put(ann, "here", "default");
        put(ann, "there", "faraway");
        put(bob, "bobs", null);

        assertThat(delete(ann, "")).isEqualTo(204);
        assertThat(listedFor(admin)).containsExactly("bob:", "ann:default", "ann:faraway");
        assertThat(List.of(delete(ann, ""), delete(admin, ""), delete(bob, "?queue=default")))
                .containsExactly(409, 409, 403);
        assertThat(stack.run("secret", "delete", name, "--data", "data", "--user", "bob")
                        .awaitExit())
                .isZero();
        assertThat(delete(ann, "?queue=faraway")).isEqualTo(204);
        assertThat(delete(admin, "")).isEqualTo(204);
        assertThat(listedFor(admin)).isEmpty();
    }

    @Test
    void queuedJobsAndArraysNeverRunWithTheValueOfWhoeverTakesTheName() throws Exception {
        String first = ann.submit(until(folder.resolve("gate")));
        put(ann, "anns", "default");
        String own = submit(ann, "after", List.of(first));
        String array = submit(cat, "after", List.of(first), "array", Map.of("count", 2));
        delete(ann, "");
        put(bob, "bobs", "default");
        Files.createFile(folder.resolve("gate"));

        for (String id : List.of(own, array + "_0", array + "_1")) {
            JobView job = admin.awaitEnd(id);
            assertThat(job.reason().code()).isEqualTo("launch_failed");
            assertThat(job.reason().message()).contains("of ann does not exist");
        }
    }

    @Test
    void theSameOwnersNewValueReachesQueuedJobsAndArrays() throws Exception {
        String first = ann.submit(until(folder.resolve("gate")));
        put(ann, "old", "default");
        String array = submit(cat, "after", List.of(first), "array", Map.of("count", 2));
        delete(ann, "");
        put(ann, "newer", "default");
        put(cat, "cats", null);
        Files.createFile(folder.resolve("gate"));

        assertThat(printed(cat, array + "_1")).isEqualTo("NEWER");
    }

    @Test
    void anAdminsEditKeepsAServicesSecretAndOnlyItsOwnersPutTakesAnothers() throws Exception {
        put(ann, "anns", "default");
        put(admin, "admins", null);
        assertThat(putService(cat, "one").statusCode()).isEqualTo(200);
        awaitLog("one ANNS");

        assertThat(putService(admin, "two").statusCode()).isEqualTo(200);
        awaitLog("two ANNS");

        delete(ann, "");
        put(bob, "bobs", "default");
        assertThat(putService(admin, "three").body()).contains("no_such_secret", "was deleted by ann");
        assertThat(putService(cat, "four").statusCode()).isEqualTo(200);
        awaitLog("four BOBS");
    }

    @Test
    void aRollbackRestoresTheSecretThatItsSpecMeant() throws Exception {
        put(ann, "anns", "default");
        putService(cat, "one");
        delete(ann, "");
        put(bob, "bobs", "default");
        putService(cat, "two");

        assertThat(cat.post(SERVICE + "/rollback", "").body()).contains("no_such_secret", "was deleted by ann");

        delete(bob, "");
        put(ann, "again", "default");
        assertThat(cat.post(SERVICE + "/rollback", "").statusCode()).isEqualTo(200);
        awaitLog("one AGAIN");
    }

    private void put(Caller owner, String value, String queue) throws Exception {
        Map<String, String> secret = queue == null ? Map.of("value", value) : Map.of("value", value, "queue", queue);
        assertThat(owner.send("PUT", "/v1/secrets/" + name, Json.write(secret)).statusCode())
                .isEqualTo(200);
    }

    private int delete(Caller caller, String query) throws Exception {
        return caller.send("DELETE", "/v1/secrets/" + name + query, "").statusCode();
    }

    /** Read one to a page, since the cursor must tell those of one name apart. */
    private List<String> listedFor(Caller caller) throws Exception {
        List<String> found = new ArrayList<>();
        for (String cursor = name; cursor != null && cursor.startsWith(name); ) {
            JsonNode page = json(caller.get("/v1/secrets?limit=1&cursor=" + URLEncoder.encode(cursor, UTF_8)));
            for (JsonNode secret : page.path("items")) {
                if (secret.path("name").asString().equals(name)) {
                    found.add(secret.path("user").asString() + ":"
                            + secret.path("queue").asString());
                }
            }
            cursor = page.path("next").stringValue(null);
        }
        return found;
    }

    private String submit(Caller user, Object... fields) {
        return user.submit(
                PRINT,
                Stream.concat(Stream.of("secretEnv", Map.of("KEY", name)), Stream.of(fields))
                        .toArray());
    }

    private static String printed(Caller reader, String id) {
        return reader.client().logs(reader.awaitEnd(id).id()).strip();
    }

    private HttpResponse<String> putService(Caller caller, String version) throws Exception {
        String script = "echo " + version + " $(" + PRINT + "); exec sleep 600";
        return caller.send(
                "PUT",
                SERVICE,
                Json.write(Map.of("command", List.of("sh", "-c", script), "secretEnv", Map.of("KEY", name))));
    }

    private void awaitLog(String line) {
        patiently().until(() -> admin.get(SERVICE + "/logs").body().contains(line));
    }
}
