package dev.weft.admission.webhooks;

import dev.weft.admission.queues.QueueWebhooks;
import dev.weft.admission.secrets.SecretCipher;
import dev.weft.contracts.sharing.QueueView;
import dev.weft.contracts.sharing.WebhookStatus;
import dev.weft.contracts.sharing.WebhookStatus.State;
import dev.weft.platform.web.Caller;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The queues' webhooks: each one's URL, which is stored encrypted, and how its deliveries are going. */
@Component
class WebhookTable implements QueueWebhooks {
    private static final String STATUS = """
            select * from webhook, lateral (
                select count(*) as pending, min(added_at) as pending_since from webhook_outbox where queue = webhook.queue) as backlog
            """;

    private final JdbcTemplate jdbc;
    private final SecretCipher cipher;
    private final WebhookSecrets secrets;

    WebhookTable(JdbcTemplate jdbc, SecretCipher cipher, WebhookSecrets secrets) {
        this.jdbc = jdbc;
        this.cipher = cipher;
        this.secrets = secrets;
    }

    @Override
    public void set(String queue, @Nullable String url) {
        if (url == null) {
            // A URL that was stored under another key is shown as absent, so a put without it is no wish to remove it.
            if (url(queue).isPresent()) {
                jdbc.update("delete from webhook where queue = ?", queue);
            }
            return;
        }
        secrets.ensure(queue);
        if (!url(queue).equals(Optional.of(url))) {
            // Ending the lease lets the new receiver start at once, even if the old one hangs.
            jdbc.update("""
                    insert into webhook (queue, sealed_url) values (?, ?) on conflict (queue) do update
                    set sealed_url = excluded.sealed_url, due_at = now(), lease = null, failures_in_a_row = 0""", queue, cipher.encrypt(url, label(queue)));
        }
    }

    /** Empty if the queue has none, or if it was stored under another key. */
    Optional<String> url(String queue) {
        return jdbc
                .query("select sealed_url from webhook where queue = ?", (row, number) -> row.getBytes(1), queue)
                .stream()
                .findFirst()
                .flatMap(bytes -> cipher.decrypt(bytes, label(queue)));
    }

    @Override
    public List<QueueView> shownTo(Caller caller, List<QueueView> queues) {
        Map<String, WebhookStatus> statuses = statuses("where queue = any (?)", (Object)
                queues.stream().map(QueueView::name).toArray(String[]::new));
        return queues.stream()
                .map(queue -> {
                    WebhookStatus status = statuses.get(queue.name());
                    String url = status != null && caller.isAdmin()
                            ? url(queue.name()).orElse(null)
                            : null;
                    return new QueueView(queue.name(), queue.spec().withWebhook(url), status, queue.warning());
                })
                .toList();
    }

    /** By the queue's name. */
    Map<String, WebhookStatus> statuses() {
        return statuses("");
    }

    private Map<String, WebhookStatus> statuses(String clause, Object... values) {
        Map<String, WebhookStatus> byQueue = new HashMap<>();
        jdbc.query(
                STATUS + clause,
                row -> {
                    byQueue.put(row.getString("queue"), status(row));
                },
                values);
        return byQueue;
    }

    private static WebhookStatus status(ResultSet row) throws SQLException {
        long pending = row.getLong("pending");
        State busy = row.getInt("failures_in_a_row") > 0 ? State.RETRYING : State.DELIVERING;
        return new WebhookStatus(
                pending == 0 ? State.IDLE : busy,
                pending,
                instant(row, "pending_since"),
                row.getLong("given_up"),
                instant(row, "last_delivered_at"),
                row.getString("last_error"),
                instant(row, "last_error_at"));
    }

    private static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        Timestamp time = row.getTimestamp(column);
        return time == null ? null : time.toInstant();
    }

    /** No secret's label has a space. */
    private static String label(String queue) {
        return "webhook URL of " + queue;
    }
}
