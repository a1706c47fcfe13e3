package dev.weft.admission.webhooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.admission.secrets.SecretCipher;
import dev.weft.admission.webhooks.WebhookOutbox.Lease;
import dev.weft.admission.webhooks.WebhookOutbox.Turn;
import dev.weft.contracts.jobs.JobEvent;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.WebhookStatus;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.system.Schemas;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What waits for a webhook, for how long, and which instance may send it, on admission's real schema. Nothing is sent. */
@Tag("slow")
class WebhookOutboxIT {
    private static final String URL = "http://127.0.0.1/never-called";

    @TempDir
    static Path folder;

    private static EmbeddedPostgres postgres;
    private static JdbcTemplate jdbc;
    private static TransactionTemplate transactions;

    private final WebhookOutbox outbox = new WebhookOutbox(jdbc, transactions);
    private WebhookTable webhooks;

    @BeforeAll
    static void start() throws Exception {
        postgres = new EmbeddedPostgres(folder.resolve("postgres"));
        postgres.start();
        var database = Schemas.migrated(postgres, "admission");
        jdbc = new JdbcTemplate(database);
        transactions = new TransactionTemplate(new JdbcTransactionManager(database));
    }

    @AfterAll
    static void stop() throws Exception {
        postgres.close();
    }

    @BeforeEach
    void setAWebhook() throws Exception {
        jdbc.execute("delete from webhook; delete from webhook_secret");
        webhooks = webhooksUnderKey("a");
        webhooks.set("default", URL);
    }

    @Test
    void eventsAreKeptOnlyIfTheirTransactionCommitsAndTheirQueueHasAWebhook() {
        transactions.executeWithoutResult(status -> {
            outbox.add(List.of(event(1, "default")));
            status.setRollbackOnly();
        });
        transactions.executeWithoutResult(status -> outbox.add(List.of(event(2, "default"), event(3, "other"))));

        assertThat(pending()).containsExactly(2L);
    }

    @Test
    void oneInstanceSendsAtATimeAndAnotherTakesOverFromOneThatDied() {
        var other = new WebhookOutbox(jdbc, transactions);
        assertThat(outbox.leaseDue()).isEmpty();
        add(1, 2);
        Lease lost = outbox.leaseDue().get(0);
        assertThat(other.leaseDue()).isEmpty();

        jdbc.execute("update webhook set due_at = due_at - interval '30 seconds'");
        Lease taken = other.leaseDue().get(0);
        outbox.settle(new Turn(lost, List.of(1L, 2L), List.of(), null, 0, Duration.ZERO));
        assertThat(outbox.leaseDue()).isEmpty();

        other.settle(new Turn(taken, List.of(1L), List.of(), "the receiver answered 500", 1, Duration.ofMinutes(1)));
        assertThat(pending()).containsExactly(2L);
        assertThat(outbox.leaseDue()).isEmpty();
        jdbc.execute("update webhook set due_at = due_at - interval '1 minute'");
        assertThat(outbox.leaseDue()).map(Lease::failuresInARow).containsExactly(1);
    }

    @Test
    void anEventIsGivenUpAfterThreeDays() {
        add(1, 2);

        outbox.giveUpOld(Instant.now().plus(Duration.ofHours(71)));
        assertThat(pending()).hasSize(2);
        outbox.giveUpOld(Instant.now().plus(Duration.ofHours(73)));

        assertThat(pending()).isEmpty();
        assertThat(status().givenUp()).isEqualTo(2);
    }

    @Test
    void theOldestAreGivenUpBeyondAHundredThousand() {
        jdbc.execute(
                "insert into webhook_outbox (queue, event_id, payload) select 'default', generate_series(1, 100003), ''");

        outbox.giveUpOld(Instant.now());

        assertThat(pending()).startsWith(4L);
        assertThat(status())
                .extracting(WebhookStatus::pending, WebhookStatus::givenUp)
                .containsExactly(100_000L, 3L);
    }

    @Test
    void aPutUnderTheWrongKeyLosesNothing() throws Exception {
        add(1);
        WebhookTable misconfigured = webhooksUnderKey("b");

        misconfigured.set("default", misconfigured.url("default").orElse(null));

        assertThat(webhooks.url("default")).contains(URL);
        assertThat(pending()).containsExactly(1L);
    }

    private static WebhookTable webhooksUnderKey(String letter) throws Exception {
        var cipher = new SecretCipher(
                Files.writeString(folder.resolve("key"), letter.repeat(32)).toString());
        return new WebhookTable(jdbc, cipher, new WebhookSecrets(jdbc, cipher));
    }

    private void add(long... ids) {
        transactions.executeWithoutResult(status -> outbox.add(
                LongStream.of(ids).mapToObj(id -> event(id, "default")).toList()));
    }

    private static JobEvent event(long id, String queue) {
        return Json.MAPPER.convertValue(
                Map.of("id", id, "queue", queue, "state", "queued", "labels", Map.of()), JobEvent.class);
    }

    private List<Long> pending() {
        return outbox.oldest("default").stream().map(WebhookMessage::eventId).toList();
    }

    private WebhookStatus status() {
        return webhooks.statuses().get("default");
    }
}
