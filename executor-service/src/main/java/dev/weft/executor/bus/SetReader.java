package dev.weft.executor.bus;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.executor.hosts.Host;
import dev.weft.executor.hosts.Hosts;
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
public final class SetReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SetReader.class);
    private static final String CONSUMER = "executor";

    /** A poll returns as soon as there is a record, so this limits only the wait after a failure or an empty fetch. */
    private static final Duration POLL = Duration.ofMillis(500);

    private static final List<TopicPartition> PARTITIONS = IntStream.range(0, Topic.PARTITIONS)
            .mapToObj(partition -> new TopicPartition(Topic.ASSIGNMENTS.topicName(), partition))
            .toList();

    private final Consumer<String, String> consumer;
    private final Hosts hosts;
    private final Sender sender;
    private final Thread thread = new Thread(this::run, "weft-set-reader");
    private final Reassembler reassembler = new Reassembler();
    private volatile boolean closed;
    private boolean caughtUp;

    public SetReader(Consumer<String, String> consumer, Hosts hosts, Sender sender) {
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
                readOn();
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private void readOn() {
        try {
            if (!caughtUp) {
                catchUp();
            }
            consumer.poll(POLL).forEach(this::take);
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
            consumer.poll(POLL).forEach(this::take);
        }
        caughtUp = true;
        hosts.all().forEach(Host::caughtUp);
    }

    /**
     * Reassembles only this executor's sets. A large set comes in parts, whose keys start with the host's name and "#".
     */
    private void take(ConsumerRecord<String, String> record) {
        if (hosts.named(String.valueOf(record.key()).split("#", 2)[0]).isPresent()) {
            reassembler.take(record).ifPresent(this::deliver);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The warning stands in for a dead letter that cannot be sent.
    private void deliver(ConsumerRecord<String, String> record) {
        Host host = hosts.named(record.key()).orElse(null);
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
