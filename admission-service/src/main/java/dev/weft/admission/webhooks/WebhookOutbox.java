package dev.weft.admission.webhooks;

import dev.weft.contracts.jobs.JobEvent;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * The events that webhooks have not yet taken. An instance leases a queue's webhook for one turn of deliveries, so that
 * each has one sender at a time, and no connection or lock is held while its receiver is waited for.
 */
@Component
public class WebhookOutbox {
    /** Outlasts a weekend. */
    static final Duration KEPT_FOR = Duration.ofDays(3);

    static final int MAX_PENDING = 100_000;

    /** Longer than a turn whose last request times out. The webhook of an instance that was killed waits this long. */
    private static final Duration LEASE = Duration.ofSeconds(30);

    private static final int TURN_ROWS = 100;

    private static final String LEASE_DUE = """
            update webhook set lease = gen_random_uuid(), due_at = now() + make_interval(secs => ?)
            where queue = any (array(
                select queue from webhook as hook
                where due_at <= now() and (select min(event_id) from webhook_outbox where queue = hook.queue) is not null
                for no key update skip locked))
            returning queue, lease, failures_in_a_row""";

    private static final String END_LEASE = """
            update webhook set lease = null, due_at = now() + make_interval(secs => ?), failures_in_a_row = ?,
                last_error = coalesce(?, last_error), last_error_at = case when ? then now() else last_error_at end
            where queue = ? and lease = ?""";

    private static final String GIVE_UP = """
            with dropped as (
                delete from webhook_outbox where queue = ? and (added_at < ? or event_id <= (
                    select event_id from webhook_outbox where queue = ? order by event_id desc offset ? limit 1))
                returning queue)
            update webhook set given_up = given_up + (select count(*) from dropped) where queue = (select min(queue) from dropped)""";

    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;
    private final Semaphore work = new Semaphore(0);

    record Lease(String queue, UUID id, int failuresInARow) {}

    /**
     * What came of a turn.
     *
     * @param delivered the events that the receiver took
     * @param tooLarge those that it will never take
     * @param error why the turn's last request failed, if it did
     * @param pause how long the next turn must wait
     */
    record Turn(
            Lease lease,
            List<Long> delivered,
            List<Long> tooLarge,
            @Nullable String error,
            int failuresInARow,
            Duration pause) {}

    WebhookOutbox(JdbcTemplate jdbc, TransactionTemplate transactions) {
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    /**
     * Takes the events whose queues have a webhook, in the transaction that numbers them. It should come last there:
     * whoever removes a webhook waits for that transaction, and holds the queue's lock meanwhile.
     */
    public void add(List<JobEvent> events) {
        if (events.isEmpty()) {
            return;
        }
        Set<String> hooked = Set.copyOf(jdbc.query(
                "select queue from webhook where queue = any (?) for key share",
                (row, number) -> row.getString(1),
                (Object) events.stream().map(JobEvent::queue).distinct().toArray(String[]::new)));
        if (hooked.isEmpty()) {
            return;
        }
        jdbc.batchUpdate(
                "insert into webhook_outbox (queue, event_id, payload) values (?, ?, ?)",
                events.stream()
                        .filter(event -> hooked.contains(event.queue()))
                        .map(event -> new Object[] {event.queue(), event.id(), WebhookMessage.payloadOf(event)})
                        .toList());
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                announce();
            }
        });
    }

    void announce() {
        work.release();
    }

    void awaitWork(Duration timeout) throws InterruptedException {
        var unused = work.tryAcquire(timeout.toMillis(), TimeUnit.MILLISECONDS);
        work.drainPermits();
    }

    /** Leases every webhook that has events, and that is neither leased nor pausing. */
    List<Lease> leaseDue() {
        return jdbc.query(
                LEASE_DUE,
                (row, number) -> new Lease(row.getString(1), row.getObject(2, UUID.class), row.getInt(3)),
                LEASE.toSeconds());
    }

    List<WebhookMessage> oldest(String queue) {
        return jdbc.query(
                "select event_id, message_id, payload from webhook_outbox where queue = ? order by event_id limit ?",
                (row, number) -> new WebhookMessage(row.getLong(1), "msg_" + row.getString(2), row.getString(3)),
                queue,
                TURN_ROWS);
    }

    /** A turn whose lease has passed to another, or ended with a change of the URL, is ignored. Its events are sent again. */
    void settle(Turn turn) {
        String queue = turn.lease().queue();
        transactions.executeWithoutResult(status -> {
            int held = jdbc.update(
                    END_LEASE,
                    turn.pause().toMillis() / 1000.0,
                    turn.failuresInARow(),
                    turn.error(),
                    turn.error() != null,
                    queue,
                    turn.lease().id());
            if (held == 1 && remove(queue, turn.delivered()) > 0) {
                jdbc.update("update webhook set last_delivered_at = now() where queue = ?", queue);
            }
            if (held == 1 && !turn.tooLarge().isEmpty()) {
                jdbc.update(
                        "update webhook set given_up = given_up + ? where queue = ?",
                        remove(queue, turn.tooLarge()),
                        queue);
            }
        });
    }

    private int remove(String queue, List<Long> eventIds) {
        return jdbc.update(
                "delete from webhook_outbox where queue = ? and event_id = any (?)",
                queue,
                eventIds.toArray(Long[]::new));
    }

    /** Drops and counts the events that have waited too long, and each queue's oldest beyond its bound. */
    void giveUpOld(Instant now) {
        for (String queue : jdbc.query("select queue from webhook", (row, number) -> row.getString(1))) {
            transactions.executeWithoutResult(status -> {
                // Everyone locks a webhook before its events, so that nobody can deadlock.
                var unused = jdbc.queryForList("select queue from webhook where queue = ? for no key update", queue);
                jdbc.update(GIVE_UP, queue, Timestamp.from(now.minus(KEPT_FOR)), queue, MAX_PENDING);
            });
        }
    }
}
