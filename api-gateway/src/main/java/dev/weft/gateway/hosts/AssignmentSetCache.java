package dev.weft.gateway.hosts;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.Topic;
import dev.weft.platform.Worker;
import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.bus.Reassembler;
import dev.weft.platform.bus.Records;
import dev.weft.platform.web.ApiException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Import;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.stereotype.Component;

/**
 * Follows the assignments topic, and keeps the latest assignment set of each host and journal, for that host to fetch.
 */
@IfHostsMayJoin
@Component
@Import(BusSetup.class)
class AssignmentSetCache extends Worker {
    private static final Logger LOG = LoggerFactory.getLogger(AssignmentSetCache.class);

    /** A poll returns as soon as there is a record, so this bounds only how late a {@link #catchUp} begins. */
    private static final Duration POLL = Duration.ofMillis(200);

    private static final Duration CATCH_UP_LIMIT = Duration.ofSeconds(10);

    private static final List<TopicPartition> PARTITIONS = IntStream.range(0, Topic.PARTITIONS)
            .mapToObj(partition -> new TopicPartition(Topic.ASSIGNMENTS.topicName(), partition))
            .toList();

    private final Consumer<String, String> consumer;
    private final Reassembler reassembler = new Reassembler();
    private final BlockingQueue<CompletableFuture<Void>> catchUps = new LinkedBlockingQueue<>();
    private final Map<String, Map<String, AssignmentSet>> byHostAndJournal = new HashMap<>();
    private final Map<String, Watcher> watchers = new HashMap<>();

    private record Watcher(String journalId, SetVersion known, CompletableFuture<AssignmentSet> next) {
        boolean wants(AssignmentSet set) {
            return set.journalId().equals(journalId) && known.isBefore(set.version());
        }
    }

    AssignmentSetCache(ConsumerFactory<String, String> consumers) {
        super("weft-sets");
        consumer = consumers.createConsumer();
        consumer.assign(PARTITIONS);
        consumer.seekToBeginning(PARTITIONS);
    }

    /** Returns once every set that was written before the call has been read. Only Kafka can confirm that. */
    void catchUp() throws InterruptedException {
        var done = new CompletableFuture<Void>();
        catchUps.add(done);
        try {
            done.get(CATCH_UP_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException late) {
            throw ApiException.noAnswerFrom("Kafka");
        }
    }

    synchronized boolean knows(String host) {
        return byHostAndJournal.containsKey(host);
    }

    synchronized Optional<AssignmentSet> highest(String host, String journalId) {
        return Optional.ofNullable(byHostAndJournal.getOrDefault(host, Map.of()).get(journalId));
    }

    /** The first set above {@code known}. A host has one watcher, so its earlier one never completes. */
    synchronized CompletableFuture<AssignmentSet> after(String host, String journalId, SetVersion known) {
        var watcher = new Watcher(journalId, known, new CompletableFuture<>());
        watchers.put(host, watcher);
        highest(host, journalId).filter(watcher::wants).ifPresent(watcher.next()::complete);
        return watcher.next();
    }

    @Override
    protected void round() {
        List<CompletableFuture<Void>> waiting = new ArrayList<>();
        if (catchUps.drainTo(waiting) > 0) {
            Map<TopicPartition, Long> ends = consumer.endOffsets(PARTITIONS, CATCH_UP_LIMIT);
            while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                consumer.poll(POLL).forEach(this::take);
            }
            waiting.forEach(done -> done.complete(null));
        }
        consumer.poll(POLL).forEach(this::take);
    }

    @Override
    protected void wake() {
        consumer.wakeup();
    }

    @Override
    protected void finish() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }

    private void take(ConsumerRecord<String, String> record) {
        reassembler.take(record).ifPresent(this::takeWhole);
    }

    private void takeWhole(ConsumerRecord<String, String> record) {
        // A record without a value asks compaction to drop the key. It is not an empty set.
        if (record.value() == null) {
            forget(record.key());
            return;
        }
        Message message = Records.read("gateway", record);
        if (message instanceof AssignmentSet set) {
            keep(set);
        } else if (message instanceof DeadLetter letter) {
            LOG.warn("Skipped the unreadable record {}: {}", letter.source(), letter.error());
        }
    }

    private synchronized void forget(String host) {
        byHostAndJournal.remove(host);
    }

    private synchronized void keep(AssignmentSet set) {
        byHostAndJournal
                .computeIfAbsent(set.host(), host -> new HashMap<>())
                .merge(set.journalId(), set, (held, read) -> held.version().isBefore(read.version()) ? read : held);
        Watcher watcher = watchers.get(set.host());
        if (watcher != null && watcher.wants(set)) {
            watcher.next().complete(set);
        }
    }
}
