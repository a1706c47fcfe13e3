package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.WebhookStatus;
import dev.weft.contracts.sharing.WebhookStatus.State;
import dev.weft.system.WebhookReceiver.Request;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A queue's webhook, from the admin's put to the receiver. */
@ExtendWith(SharedStack.class)
@Tag("slow")
class WebhooksIT {
    private final LocalStack stack;
    private final Caller admin;
    private final List<String> queues = new ArrayList<>();

    @AutoClose
    private final WebhookReceiver receiver = new WebhookReceiver();

    @TempDir
    Path folder;

    /** The jobs that wait for it have events, and cost no launch. */
    private final String blocker;

    WebhooksIT(LocalStack stack, Caller admin) {
        this.stack = stack;
        this.admin = admin;
        blocker = admin.submit("sleep 600");
    }

    @AfterEach
    void deleteTheQueues() {
        admin.client().cancel(blocker);
        queues.forEach(queue ->
                patiently().until(() -> admin.send("DELETE", path(queue), "").statusCode() != 409));
    }

    @Test
    void aReceiverThatFailedGetsTheStreamsEventsSignedAndInOrder() throws Exception {
        receiver.answer(request -> 500);
        String queue = queueWith(receiver.url());
        try (Stream<String> stream = admin.lines("/v1/events?queue=" + queue).body()) {
            hold("default");
            admin.awaitEnd(admin.submit("true", "queue", queue, "name", "größe \"α\""));

            WebhookStatus failing = awaitStatus(queue, status -> status.pending() >= 3 && status.lastError() != null);
            assertThat(failing.state()).isEqualTo(State.RETRYING);
            assertThat(failing.lastError()).isEqualTo("the receiver answered 500");
            assertThat(admin.get("/metrics").body())
                    .containsPattern("weft_webhook_pending_events.*" + queue + ".* [345].0");
            List<Request> refused = receiver.requests();
            receiver.answer(request -> 204);

            patiently()
                    .until(() -> receiver.awaitTaken(1).stream()
                            .anyMatch(request -> request.type().equals("job.succeeded")));
            List<Request> taken = receiver.awaitTaken(1);
            assertThat(taken)
                    .map(request -> request.json().path("data"))
                    .isEqualTo(stream.filter(line -> line.startsWith("data: "))
                            .limit(taken.size())
                            .map(line -> Json.MAPPER.readTree(line.substring("data: ".length())))
                            .toList());
            String secret = secretOf(queue);
            assertThat(taken)
                    .allMatch(request -> request.isSignedBy(secret))
                    .map(Request::id)
                    .doesNotHaveDuplicates();
            assertThat(refused).map(Request::id).containsOnly(taken.get(0).id());
        }
        assertThat(awaitStatus(queue, status -> status.state() == State.IDLE).givenUp())
                .isZero();
    }

    @Test
    void aWarningHasATypeOfItsOwn() throws Exception {
        String job = hold(queueWith(receiver.url()));
        var warning = new Reason("deadline_at_risk", "it may be late");

        try (var backstage = new Backstage(stack)) {
            backstage.bus.send(new JobWarned("default", job, "once", warning));
        }

        List<Request> taken = receiver.awaitTaken(2);
        assertThat(taken).map(Request::type).containsExactly("job.queued", "job.warning");
        assertThat(taken.get(1).event().warning()).isEqualTo(warning);
    }

    @Test
    void moreHangingReceiversThanDatabaseConnectionsDelayNeitherJobsNorAnArrayOfAThousand() throws Exception {
        receiver.answer(request -> request.target().endsWith("?hang") ? WebhookReceiver.HANG : 204);
        List<String> hanging = Stream.generate(() -> queueWith(receiver.url() + "?hang"))
                .limit(12)
                .toList();
        String healthy = queueWith(receiver.url());
        hanging.forEach(this::hold);
        patiently().until(() -> receiver.requests().size() >= hanging.size());

        try (var backstage = new Backstage(stack)) {
            // The hanging requests hold their leases, and no lock.
            patiently()
                    .until(() -> backstage
                                    .jdbc
                                    .queryForList(
                                            "select queue from admission.webhook where lease is not null for update skip locked")
                                    .size()
                            == hanging.size());
        }
        admin.client()
                .cancel(admin.submit(
                        "true", "queue", healthy, "after", List.of(blocker), "array", Map.of("count", 1000)));
        assertThat(admin.awaitEnd(admin.submit("true", "queue", hanging.get(0))).state())
                .isEqualTo(JobState.SUCCEEDED);

        // Each job is queued and cancelled, and the array itself is also stopping.
        List<JobEvent> events =
                receiver.awaitTaken(2003).stream().map(Request::event).toList();
        assertThat(events).map(JobEvent::id).isSorted().doesNotHaveDuplicates();
        assertThat(events)
                .filteredOn(event -> event.state() == JobState.CANCELLED)
                .hasSize(1001);
    }

    @Test
    void onlyAdminsSeeTheUrlAndTheSecretAndAPutOfOtherSettingsKeepsBoth() throws Exception {
        receiver.answer(request -> 401);
        String credential = "credential" + UUID.randomUUID();
        String url = receiver.url() + "?key=" + credential + "&a=%2F+b";
        String queue = queueWith(url);
        String secret = secretOf(queue);

        assertThat(weft("put", queue, "--admins", "lead", "--max-gpus", "3")).contains(url, "webhookStatus.state");
        hold(queue);
        awaitStatus(queue, status -> "the receiver answered 401".equals(status.lastError()));

        assertThat(secretOf(queue)).isEqualTo(secret);
        assertThat(receiver.requests()).map(Request::target).containsOnly(url.substring(url.indexOf("/hook")));
        List<String> seen = new ArrayList<>();
        for (Role role : List.of(Role.USER, Role.VIEWER)) {
            var lead = new Caller(admin.url(), admin.client().createToken("lead", role));
            assertThat(json(lead.get(path(queue))).at("/webhookStatus/state").asString())
                    .isEqualTo("retrying");
            assertThat(List.of(
                            lead.get(path(queue) + "/webhook-secret").statusCode(),
                            lead.post(path(queue) + "/webhook-secret", "{}").statusCode(),
                            lead.send("PUT", path(queue), Json.write(Map.of("webhook", url)))
                                    .statusCode()))
                    .containsOnly(403);
            seen.addAll(List.of(
                    lead.get(path(queue)).body(),
                    lead.get("/v1/queues?limit=1000").body()));
        }
        admin.post(path(queue) + "/webhook-secret", Json.write(Map.of("secret", secret)));
        seen.add(patiently().until(() -> admin.get("/v1/audit").body(), audit -> audit.contains("(hidden)")));
        seen.addAll(List.of(admin.get("/metrics").body(), stack.process().said()));
        try (Stream<Path> files = Files.walk(stack.folder().resolve("data"), 2)) {
            for (Path log : files.filter(file -> file.getFileName().toString().endsWith(".log"))
                    .toList()) {
                seen.add(Files.readString(log));
            }
        }
        try (var backstage = new Backstage(stack)) {
            seen.addAll(backstage.jdbc.queryForList("""
                    select spec || encode(sealed_url, 'escape') || encode(sealed, 'escape')
                    from admission.queue join admission.webhook on queue = name join admission.webhook_secret using (queue)""", String.class));
            seen.add(Json.write(backstage.bus.awaitMessages(
                    Topic.SUBMISSIONS, PoolRules.class, all -> Json.write(all).contains(queue))));
        }
        assertThat(String.join("\n", seen))
                .contains("the webhook of the queue " + queue)
                .doesNotContain(credential, secret);
    }

    @Test
    void aRotatedSecretSignsBesideTheNewOneForADay() throws Exception {
        String queue = queueWith(receiver.url());
        String first = secretOf(queue);
        String given = "whsec_" + Base64.getEncoder().encodeToString(new byte[24]);
        Path file = Files.writeString(folder.resolve("secret"), given + "\n");

        assertThat(weft("webhook-secret", queue, "--file", file.toString())).isEqualTo(given + "\n");
        admin.post(path(queue) + "/webhook-secret", Json.write(Map.of("secret", given)));
        hold(queue);
        assertThat(List.of(first, given)).allMatch(receiver.awaitTaken(1).get(0)::isSignedBy);

        try (var backstage = new Backstage(stack)) {
            backstage.jdbc.update(
                    "update admission.webhook_secret set created_at = now() - interval '25 hours' where queue = ?",
                    queue);
        }
        hold(queue);
        assertThat(List.of(first, given))
                .filteredOn(receiver.awaitTaken(2).get(1)::isSignedBy)
                .containsExactly(given);

        String made = json(admin.post(path(queue) + "/webhook-secret", "{}"))
                .path("secret")
                .asString();
        hold(queue);
        assertThat(List.of(first, given, made))
                .filteredOn(receiver.awaitTaken(3).get(2)::isSignedBy)
                .containsExactly(given, made);
    }

    @Test
    void whatIsPendingGoesToANewUrlAndIsDroppedWithTheWebhookOrTheQueue() throws Exception {
        receiver.answer(request -> request.target().endsWith("?hang") ? WebhookReceiver.HANG : 204);
        Map<String, String> hanging = Map.of("webhook", receiver.url() + "?hang");
        Map<String, String> working = Map.of("webhook", receiver.url());
        String queue = queueWith(hanging.get("webhook"));
        String secret = secretOf(queue);
        String moved = hold(queue);
        patiently().until(() -> !receiver.requests().isEmpty());

        admin.client().putQueue(queue, working);
        awaitStatus(queue, status -> status.state() == State.IDLE);
        admin.client().putQueue(queue, hanging);
        hold(queue);
        awaitStatus(queue, status -> status.pending() == 1);
        weft("put", queue, "--unset", "webhook");
        assertThat(json(admin.get(path(queue))).path("webhookStatus").isNull()).isTrue();
        admin.client().putQueue(queue, working);
        String later = hold(queue);

        assertThat(receiver.awaitTaken(2))
                .allMatch(request -> request.isSignedBy(secret))
                .map(request -> request.event().jobId())
                .containsExactly(moved, later);

        admin.client().putQueue(queue, hanging);
        admin.client().cancel(blocker);
        awaitStatus(queue, status -> status.pending() == 3);
        assertThat(admin.send("DELETE", path(queue), "").statusCode()).isEqualTo(204);
        admin.client().putQueue(queue, hanging);
        assertThat(awaitStatus(queue, status -> true).pending()).isZero();
        assertThat(secretOf(queue)).isNotEqualTo(secret);
    }

    @Test
    void anEventThatIsTooLargeForTheReceiverIsCountedAndHoldsUpNoOther() throws Exception {
        receiver.answer(request -> request.body().length() > 1000 ? 413 : 204);
        String queue = queueWith(receiver.url());

        admin.submit("true", "queue", queue, "after", List.of(blocker), "labels", Map.of("a", "x".repeat(1000)));
        String next = hold(queue);

        assertThat(receiver.awaitTaken(1).get(0).event().jobId()).isEqualTo(next);
        assertThat(awaitStatus(queue, status -> status.state() == State.IDLE).givenUp())
                .isEqualTo(1);
        assertThat(admin.get("/metrics").body())
                .containsPattern("weft_webhook_given_up_events_total.*" + queue + ".* 1.0");
    }

    @Test
    void theManualsReceiverTakesWhatIsSignedAndNothingElse() throws Exception {
        String source = Pattern.compile("(?s)```python\n(.*?)```")
                .matcher(Files.readString(Jvm.ROOT.resolve("docs/teams.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        String queue = queueWith(null);
        assertThat(admin.get(path(queue) + "/webhook-secret").statusCode()).isEqualTo(404);
        String secret = weft("webhook-secret", queue, "--rotate").strip();
        Jvm example = Jvm.run(List.of("python3", "-c", source, "0"), folder, Map.of("WEBHOOK_SECRET", secret));
        try {
            String url = example.awaitOutput("Listening at (\\S+)\n");
            String forger = queueWith(url);
            weft("put", queue, "--webhook", url);
            String forged = hold(forger);
            String array =
                    admin.submit("true", "queue", queue, "after", List.of(blocker), "array", Map.of("count", 50));

            example.awaitOutput("job.queued " + array + "_49");
            assertThat(awaitStatus(queue, status -> status.state() == State.IDLE)
                            .lastError())
                    .isNull();
            awaitStatus(forger, status -> "the receiver answered 401".equals(status.lastError()));
            assertThat(example.said()).doesNotContain(forged);
        } finally {
            // Its port may go to somebody else once it has ended.
            queues.forEach(name -> admin.client().putQueue(name, Map.of()));
            example.kill();
        }
    }

    private String queueWith(String url) {
        String name = "hooked-" + UUID.randomUUID();
        admin.client().putQueue(name, url == null ? Map.of() : Map.of("webhook", url));
        queues.add(name);
        return name;
    }

    /** Submits a job that has one event until the test ends. */
    private String hold(String queue) {
        return admin.submit("true", "queue", queue, "after", List.of(blocker));
    }

    private String secretOf(String queue) throws Exception {
        return json(admin.get(path(queue) + "/webhook-secret"))
                .required("secret")
                .asString();
    }

    private WebhookStatus awaitStatus(String queue, Predicate<WebhookStatus> condition) {
        return patiently()
                .until(
                        () -> Json.MAPPER.treeToValue(
                                json(admin.get(path(queue))).path("webhookStatus"), WebhookStatus.class),
                        condition);
    }

    private String weft(String action, String queue, String... options) throws Exception {
        Jvm command = stack.run(Stream.concat(Stream.of("queue", action, queue, "--data", "data"), Stream.of(options))
                .toArray(String[]::new));
        assertThat(command.awaitExit()).as(command.said()).isZero();
        return command.said();
    }

    private static String path(String queue) {
        return "/v1/queues/" + queue;
    }
}
