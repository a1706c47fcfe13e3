package dev.weft.executor.bus;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.platform.bus.Reassembler;
import dev.weft.platform.bus.Records;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the whole assignments topic, without a consumer group, and delivers to each host its own assignment sets. */
public final class AssignmentSetReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(AssignmentSetReader.class);
    private static final String CONSUMER = "executor";

    /** A poll returns as soon as there is a record, so this limits only the wait after a failure or an empty fetch. */
    private static final Duration POLL = Duration.ofMillis(500);

    private static final List<TopicPartition> PARTITIONS = IntStream.range(0, Topic.PARTITIONS)
            .mapToObj(partition -> new TopicPartition(Topic.ASSIGNMENTS.topicName(), partition))
            .toList();

    private final Consumer<String, String> consumer;
    private final ManagedHosts hosts;
    private final MessageSender sender;
    private final Thread thread = new Thread(this::run, "weft-set-reader");
    private final Reassembler reassembler = new Reassembler();
    private volatile boolean closed;
    private boolean caughtUp;

    public AssignmentSetReader(Consumer<String, String> consumer, ManagedHosts hosts, MessageSender sender) {
        this.consumer = consumer;
        this.hosts = hosts;
        this.sender = sender;
    }

    public void start() {
        consumer.assign(PARTITIONS);
        consumer.seekToBeginning(PARTITIONS);
        thread.start();
    }

    @Override
    public void close() {
        closed = true;
        consumer.wakeup();
        try {
            thread.join();
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            while (!closed) {
                pollOnce();
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private void pollOnce() {
        try {
            if (!caughtUp) {
                catchUp();
            }
            consumer.poll(POLL).forEach(this::reassemble);
        } catch (KafkaException failure) {
            if (!closed) {
                LOG.warn("Cannot read assignments; work runs on meanwhile: {}", failure.toString());
                LockSupport.parkNanos(POLL.toNanos());
            }
        }
    }

    private void catchUp() {
        Map<TopicPartition, Long> ends = consumer.endOffsets(PARTITIONS);
        while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
            consumer.poll(POLL).forEach(this::reassemble);
        }
        caughtUp = true;
        hosts.all().forEach(ManagedHost::caughtUp);
    }

    /**
     * Reassembles only this executor's sets. A large set comes in parts, whose keys start with the host's name and "#".
     */
    private void reassemble(ConsumerRecord<String, String> record) {
        if (hosts.named(String.valueOf(record.key()).split("#", 2)[0]).isPresent()) {
            reassembler.take(record).ifPresent(this::deliver);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The warning stands in for a dead letter that cannot be sent.
    private void deliver(ConsumerRecord<String, String> record) {
        ManagedHost host = hosts.named(record.key()).orElse(null);
        // A record without a value is a tombstone for log compaction. It must not be taken for an empty set.
        if (host == null || record.value() == null) {
            return;
        }
        Message message = Records.read(CONSUMER, record);
        if (message instanceof AssignmentSet set) {
            host.offer(set);
        } else if (message instanceof DeadLetter letter) {
            LOG.warn("Skipped the unreadable record {}: {}", letter.source(), letter.error());
            sender.send(letter);
        }
    }
}
