package dev.weft.platform.inbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.Reassembler;
import dev.weft.platform.bus.Records;
import dev.weft.platform.outbox.Outbox;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionException;

/**
 * Delivers the records of one partition number, across all subscribed topics, to its {@link Handler} while this
 * instance holds it. After a failure it goes back to the last commit, and isolates the record at fault.
 */
final class Partition implements Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

    /**
     * Offsets are committed after this many records even if nothing was written, which bounds what a successor rereads.
     */
    private static final int MAX_UNCOMMITTED_RECORDS = 1000;

    /** The most stored messages that are retried in one tick, so that new messages are not held up. */
    private static final int MAX_RETRIES_AT_ONCE = 50;

    /**
     * After a host's report has become a dead letter, its reports are skipped for this long. Each heartbeat would
     * probably fail in the same way, and cost two rollbacks.
     */
    private static final Duration REPORTS_SKIPPED_FOR = Duration.ofSeconds(10);

    /**
     * The SQL state classes that a record's own content causes: bad data, a broken constraint, an exceeded limit or a
     * trigger. Any other state counts as an outage.
     */
    private static final List<String> RECORD_FAULT_STATES = List.of("21", "22", "23", "54", "P0");

    /** What all of an inbox's partitions use. */
    record Context(
            String service,
            Subscription subscription,
            Consumer<String, String> consumer,
            Function<ConsumerRecord<String, String>, Message> reader,
            Fence fence,
            Outbox outbox,
            JdbcTemplate jdbc,
            CatchUpCheck catchUpCheck,
            InboxMeters meters) {}

    private final Context context;
    private final int number;
    private final List<TopicPartition> topics;
    private final Map<String, Long> uncommittedOffsets = new HashMap<>();
    private final List<DeadLetter> deadLetters = new ArrayList<>();
    /** Records of a batch that the handler failed on. They are tried one at a time, to find the one at fault. */
    private final Set<String> suspects = new HashSet<>();

    private final Map<String, String> faults = new HashMap<>();
    private final Map<String, Long> skippedHostsUntilNanos = new HashMap<>();
    private final Reassembler reassembler = new Reassembler();
    private final RetryStore retries;
    private boolean retrying;
    private int uncommittedRecords;
    private long epoch;
    private @Nullable Handler handler;

    Partition(Context context, int number, List<TopicPartition> topics) {
        this.context = context;
        this.number = number;
        this.topics = topics;
        this.retries = new RetryStore(context.jdbc(), number);
        context.consumer().pause(topics);
    }

    /**
     * Creates the handler if there is none, and seeks to the committed offsets. Only the first call raises the epoch,
     * so a holder that has been fenced out cannot take the partition back.
     */
    void open() {
        if (handler != null) {
            return;
        }
        if (epoch == 0) {
            epoch = context.fence().take(number);
        }
        Map<String, Long> offsets = context.fence().offsets(number);
        for (TopicPartition topic : topics) {
            Long offset = offsets.get(topic.topic());
            if (offset == null) {
                context.consumer().seekToBeginning(List.of(topic));
            } else {
                context.consumer().seek(topic, offset);
            }
        }
        handler = context.subscription().handlers().apply(this);
        context.consumer().resume(topics);
    }

    /** Drops all that is not committed. */
    void close() {
        if (handler != null) {
            handler.close();
            handler = null;
        }
        uncommittedOffsets.clear();
        uncommittedRecords = 0;
        deadLetters.clear();
        reassembler.clear();
        retries.rollBack();
        retrying = false;
    }

    /** Closes after a failure, and reads nothing until it is opened again. */
    void suspend() {
        close();
        context.consumer().pause(topics);
    }

    void deliver(List<ConsumerRecord<String, String>> records) {
        if (!suspects.isEmpty() && records.stream().anyMatch(record -> suspects.contains(Records.source(record)))) {
            records.forEach(record -> deliverBatch(List.of(record)));
        } else if (!records.isEmpty()) {
            deliverBatch(records);
        }
    }

    void tick() {
        requireNonNull(handler).tick();
    }

    void loadRetries() {
        retries.load();
    }

    /** Retries the stored messages that are due, one at a time. */
    void retry() {
        for (int count = 0; count < MAX_RETRIES_AT_ONCE; count++) {
            RetryStore.Retry due = retries.takeDue().orElse(null);
            if (due == null) {
                return;
            }
            retrying = true;
            handle(List.of(Json.read(due.payload(), Message.class)));
            if (retries.hasUnwritten()) {
                commit(() -> {});
            }
            retrying = false;
        }
    }

    /**
     * Whether a stored message is being retried. Its failure holds up no other message, and so does not affect health.
     */
    boolean isRetrying() {
        return retrying;
    }

    Optional<String> trouble() {
        return Optional.ofNullable(handler).flatMap(Handler::trouble);
    }

    private void deliverBatch(List<ConsumerRecord<String, String>> records) {
        List<Message> messages = new ArrayList<>();
        for (ConsumerRecord<String, String> record : records) {
            reassembler.take(record).filter(this::isWanted).flatMap(this::read).ifPresent(messages::add);
            uncommittedOffsets.put(record.topic(), reassembler.resumeOffset(record));
        }
        uncommittedRecords += records.size();
        try {
            handle(messages);
        } catch (RuntimeException failure) {
            recordFailure(records, failure);
            throw failure;
        }
        if (!deadLetters.isEmpty() || retries.hasUnwritten() || uncommittedRecords >= MAX_UNCOMMITTED_RECORDS) {
            commit(() -> {});
        }
        if (!suspects.isEmpty()) {
            records.stream().map(Records::source).forEach(source -> {
                suspects.remove(source);
                faults.remove(source);
            });
        }
    }

    /**
     * A stack overflow is treated as an ordinary failure. That is safe because a failed handler is dropped with all its
     * state.
     */
    private void handle(List<Message> messages) {
        try {
            requireNonNull(handler).handle(messages);
        } catch (StackOverflowError tooDeep) {
            throw new IllegalStateException("the stack overflowed", tooDeep);
        }
    }

    private boolean isWanted(ConsumerRecord<String, String> record) {
        return !Records.isTombstone(record)
                && context.subscription().unread().stream().noneMatch(kind -> Records.isOfKind(record, kind));
    }

    /** Empty for a record that the handler is not to get. */
    private Optional<Message> read(ConsumerRecord<String, String> record) {
        Message message = context.reader().apply(record);
        String fault = faults.isEmpty() ? null : faults.get(Records.source(record));
        if (fault != null) {
            addDeadLetter(Records.deadLetter(context.service(), record, fault));
            retries.add(message);
            if (message instanceof HostReport report) {
                skippedHostsUntilNanos.put(report.host(), System.nanoTime() + REPORTS_SKIPPED_FOR.toNanos());
            }
            return Optional.empty();
        }
        if (message instanceof DeadLetter letter && !record.topic().equals(Topic.DEAD_LETTERS.topicName())) {
            addDeadLetter(letter);
            return Optional.empty();
        }
        skippedHostsUntilNanos.values().removeIf(until -> System.nanoTime() - until > 0);
        if (message instanceof HostReport report && skippedHostsUntilNanos.containsKey(report.host())) {
            return Optional.empty();
        }
        retries.dropSupersededBy(message);
        return Optional.of(message);
    }

    private void addDeadLetter(DeadLetter letter) {
        LOG.warn("{} is a dead letter: {}", letter.source(), letter.error());
        deadLetters.add(letter);
    }

    /**
     * A record becomes a dead letter only after it has failed twice, the second time alone. An outage counts against no
     * record.
     */
    private void recordFailure(List<ConsumerRecord<String, String>> records, RuntimeException failure) {
        if (failure instanceof FencedException || isOutage(failure)) {
            return;
        }
        for (ConsumerRecord<String, String> record : records) {
            if (!suspects.add(Records.source(record))) {
                faults.put(Records.source(record), failure.toString());
            }
        }
    }

    private static boolean isOutage(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql) {
                String state = requireNonNullElse(sql.getSQLState(), "");
                return RECORD_FAULT_STATES.stream().noneMatch(state::startsWith);
            }
        }
        return failure instanceof TransactionException || failure instanceof DataAccessResourceFailureException;
    }

    @Override
    public int partition() {
        return number;
    }

    @Override
    public long epoch() {
        return epoch;
    }

    @Override
    public void commit(Runnable writes) {
        context.fence().commit(number, epoch, uncommittedOffsets, () -> {
            // This comes first, since the handler's writes may query the set_aside table.
            retries.write();
            writes.run();
            context.outbox().add(deadLetters);
            deadLetters.forEach(context.subscription().givenUp());
        });
        retries.committed();
        context.meters().countDeadLetters(deadLetters.size());
        uncommittedOffsets.clear();
        uncommittedRecords = 0;
        deadLetters.clear();
    }

    @Override
    public void postpone(Message message) {
        retries.add(message);
    }

    @Override
    public boolean caughtUp() {
        Map<TopicPartition, Long> positions = new HashMap<>();
        try {
            topics.forEach(topic -> positions.put(topic, context.consumer().position(topic, Duration.ZERO)));
        } catch (org.apache.kafka.common.errors.TimeoutException stillSeeking) {
            return false;
        }
        return context.catchUpCheck().reached(positions);
    }
}
