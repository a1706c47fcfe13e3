package dev.weft.platform.inbox;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Checks, without blocking, whether a consumer has reached the ends of its partitions. It asks the broker for the ends,
 * because the consumer's own lag stays at zero while the broker is down.
 */
final class CatchUpCheck implements AutoCloseable {
    private final Supplier<Admin> connect;
    private final Map<Set<TopicPartition>, KafkaFuture<Map<TopicPartition, ListOffsetsResultInfo>>> asked =
            new HashMap<>();
    private @Nullable Admin admin;

    CatchUpCheck(Supplier<Admin> connect) {
        this.connect = connect;
    }

    /**
     * True if the positions have reached the ends in the broker's latest answer. Each answer is used once, and then the
     * ends are requested again.
     */
    boolean reached(Map<TopicPartition, Long> positions) {
        Set<TopicPartition> partitions = Set.copyOf(positions.keySet());
        var answer =
                asked.computeIfAbsent(partitions, this::ask).toCompletionStage().toCompletableFuture();
        if (!answer.isDone()) {
            return false;
        }
        boolean answered = !answer.isCompletedExceptionally();
        if (answered
                && answer.join().entrySet().stream()
                        .anyMatch(end -> positions.getOrDefault(end.getKey(), 0L)
                                < end.getValue().offset())) {
            return false;
        }
        asked.put(partitions, ask(partitions));
        return answered;
    }

    /** Drops all answers. One from before a rebalance is out of date when the partition comes back. */
    void forget() {
        asked.clear();
    }

    private KafkaFuture<Map<TopicPartition, ListOffsetsResultInfo>> ask(Set<TopicPartition> partitions) {
        if (admin == null) {
            admin = connect.get();
        }
        return admin.listOffsets(partitions.stream().collect(Collectors.toMap(p -> p, p -> OffsetSpec.latest())))
                .all();
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
