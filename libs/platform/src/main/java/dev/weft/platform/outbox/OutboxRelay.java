package dev.weft.platform.outbox;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.Topic;
import dev.weft.platform.Worker;
import dev.weft.platform.bus.RecordParts;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Moves the outbox's rows to Kafka. It deletes the rows that it has sent, because remembering the last id would skip
 * rows that commit late.
 */
public final class OutboxRelay extends Worker {
    private static final int BATCH_ROWS = 500;

    /** A batch ends with the row that takes it past this size, so that it fits the heap and the producer's buffer. */
    private static final int BATCH_BYTES = 4 * 1024 * 1024;

    /** How soon it notices rows that it was not woken for: another instance's, or those left by a crash. */
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    /**
     * A host needs only its latest assignments, so a large message is neither read nor sent if a later one follows it.
     */
    private static final String NEXT_BATCH =
            """
            with candidate as materialized (
                select id, topic, key, payload,
                       case when topic = '%s' and octet_length(payload) > %d
                            then exists (select from outbox as later
                                         where later.id > outbox.id and later.topic = outbox.topic and later.key = outbox.key)
                            else false end as replaced
                from outbox where topic || ' ' || key <> all (?) order by id limit %d)
            select id, topic, key, case when not replaced then payload end, replaced, candidates
            from (select *, count(*) over () as candidates,
                         sum(octet_length(payload)) filter (where not replaced)
                             over (order by id rows between unbounded preceding and 1 preceding) as bytes_before
                  from candidate) as sized
            where coalesce(bytes_before, 0) < %d order by id""".formatted(Topic.ASSIGNMENTS.topicName(), RecordParts.MAX_CHARS, BATCH_ROWS, BATCH_BYTES);

    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;
    private final InFlightRows deliveries;

    public OutboxRelay(
            String service, JdbcTemplate jdbc, TransactionTemplate transactions, KafkaTemplate<String, String> kafka) {
        super(service + "-relay");
        this.jdbc = jdbc;
        this.transactions = transactions;
        this.deliveries = new InFlightRows(kafka);
        // Rows that were left before a restart are sent at once.
        wake();
    }

    @Override
    public void wake() {
        super.wake();
    }

    @Override
    protected void round() throws InterruptedException {
        awaitWake(POLL_INTERVAL);
        long start = System.nanoTime();
        int sent = requireNonNull(transactions.execute(status -> isTheOnlyRelay() ? relayBatch() : 0));
        if (sent > 0) {
            restAfter(sent, start);
        }
    }

    @Override
    protected @Nullable String trouble() {
        return deliveries.isHeldUp() ? "Kafka does not take its messages" : null;
    }

    @Override
    protected boolean hasShortRounds() {
        return true;
    }

    /**
     * Takes the lock that lets one instance relay at a time. It also turns off this transaction's fsync, since a lost
     * deletion only repeats a message.
     */
    private boolean isTheOnlyRelay() {
        return Boolean.TRUE.equals(jdbc.queryForObject(
                "select pg_try_advisory_xact_lock('outbox'::regclass::oid::bigint), set_config('synchronous_commit', 'off', true)",
                (row, number) -> row.getBoolean(1)));
    }

    /** Returns how many rows it sent, or 0 if more are waiting, so that the caller does not pause. */
    private int relayBatch() {
        delete(deliveries.takeConfirmed());
        record Selected(OutboxRow row, int candidates) {}
        List<Selected> batch = jdbc.query(
                NEXT_BATCH,
                (row, number) -> new Selected(
                        new OutboxRow(
                                row.getLong(1),
                                row.getString(2),
                                row.getString(3),
                                row.getString(4),
                                row.getBoolean(5)),
                        row.getInt(6)),
                (Object) deliveries.busyLanes());
        deliveries.send(batch.stream().map(Selected::row).toList());
        delete(deliveries.takeConfirmed());
        if (!batch.isEmpty() && (batch.size() == BATCH_ROWS || batch.get(0).candidates() > batch.size())) {
            wake();
            return 0;
        }
        return batch.size();
    }

    private void delete(long[] ids) {
        if (ids.length > 0) {
            jdbc.update("delete from outbox where id = any (?)", (Object) ids);
        }
    }
}
