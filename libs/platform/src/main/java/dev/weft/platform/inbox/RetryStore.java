package dev.weft.platform.inbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.BusSetup;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Stores one partition's messages that could not be handled, in the table {@code set_aside}, and schedules their
 * retries.
 */
final class RetryStore {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);

    /**
     * The pause is shared by all of the partition's messages, because each failed retry makes the handler reload its
     * state. A reloaded allocator restarts its timers for silent hosts, so this must be well above the time after which
     * a host counts as lost.
     */
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    private final JdbcTemplate jdbc;
    private final int partition;
    private final Set<String> stored = new HashSet<>();

    /** For each subject, the message that the next commit stores, or nothing if it deletes one. */
    private final Map<String, Optional<String>> unwritten = new LinkedHashMap<>();

    private Duration pause = FIRST_PAUSE;
    private long dueNanos = System.nanoTime();
    private boolean loaded;

    record Retry(String subject, String payload) {}

    RetryStore(JdbcTemplate jdbc, int partition) {
        this.jdbc = jdbc;
        this.partition = partition;
    }

    /** Reads the table once, and again after each {@link #rollBack}. */
    void load() {
        if (!loaded) {
            stored.clear();
            stored.addAll(jdbc.query(
                    "select subject from set_aside where partition = ?", (row, number) -> row.getString(1), partition));
            loaded = true;
        }
    }

    /** Telemetry is not stored, since the next report replaces it. */
    void add(Message message) {
        if (message.topic() != Topic.TELEMETRY) {
            String payload = Json.write(message);
            unwritten.put(
                    subjectOf(message).orElseGet(() -> Sha256.hex(payload.getBytes(UTF_8))), Optional.of(payload));
        }
    }

    /** Drops the stored message on the same subject, which this newer one makes out of date. */
    void dropSupersededBy(Message message) {
        if (!stored.isEmpty()) {
            subjectOf(message).filter(stored::contains).ifPresent(subject -> unwritten.put(subject, Optional.empty()));
        }
    }

    /** The message to try now, which the next commit deletes unless it is added again. */
    Optional<Retry> takeDue() {
        if (stored.isEmpty() || System.nanoTime() - dueNanos < 0) {
            return Optional.empty();
        }
        dueNanos = System.nanoTime() + pause.toNanos();
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
        jdbc.update(
                "delete from set_aside where partition = ? and since < now() - make_interval(days => ?)",
                partition,
                (int) BusSetup.RETENTION.toDays());
        Optional<Retry> next = jdbc
                .query("""
                        update set_aside set tries = tries + 1
                        where partition = ? and id = (select id from set_aside where partition = ? order by tries, id limit 1)
                        returning subject, payload""", (row, number) -> new Retry(row.getString(1), row.getString(2)), partition, partition)
                .stream()
                .findFirst();
        next.ifPresentOrElse(retry -> unwritten.put(retry.subject(), Optional.empty()), stored::clear);
        return next;
    }

    boolean hasUnwritten() {
        return !unwritten.isEmpty();
    }

    /** Must be called inside the partition's transaction. */
    void write() {
        unwritten.forEach((subject, payload) -> payload.ifPresentOrElse(
                text -> jdbc.update("""
                        insert into set_aside (partition, subject, payload) values (?, ?, ?)
                        on conflict (partition, subject) do update set payload = excluded.payload""", partition, subject, text),
                () -> jdbc.update("delete from set_aside where partition = ? and subject = ?", partition, subject)));
    }

    /** Resets the pause if a new message was stored or a stored one was handled. */
    void committed() {
        unwritten.forEach((subject, payload) -> {
            if (payload.isPresent() ? stored.add(subject) : stored.remove(subject)) {
                pause = FIRST_PAUSE;
                dueNanos = System.nanoTime() + (payload.isPresent() ? FIRST_PAUSE.toNanos() : 0);
            }
        });
        unwritten.clear();
    }

    void rollBack() {
        unwritten.clear();
        loaded = false;
    }

    /**
     * What the message is about, for the kinds of which only the latest counts. Empty for the others, which do no harm
     * if they are handled late.
     */
    private static Optional<String> subjectOf(Message message) {
        if (message instanceof HostOrder order) {
            return Optional.of("order " + order.pool() + " " + order.host());
        } else if (message instanceof ServiceDefined defined) {
            return Optional.of("service " + defined.pool() + " " + defined.service());
        } else if (message instanceof ServiceDeleted deleted) {
            return Optional.of("service " + deleted.pool() + " " + deleted.service());
        } else if (message instanceof PoolRules || message.topic() == Topic.FLEET) {
            return Optional.of(message.topic().topicName() + " " + message.key());
        }
        return Optional.empty();
    }
}
