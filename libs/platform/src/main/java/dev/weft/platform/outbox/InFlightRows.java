package dev.weft.platform.outbox;

import dev.weft.contracts.bus.Topic;
import dev.weft.platform.bus.RecordParts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.kafka.core.KafkaTemplate;

/**
 * Tracks the outbox rows that are on their way to Kafka. Rows with the same topic and key form a lane. A lane has one
 * delivery in flight at a time, which is confirmed or repeated as a whole. So a lane that Kafka refuses keeps its
 * order, and holds up no other lane.
 */
final class InFlightRows {
    private static final Logger LOG = LoggerFactory.getLogger(InFlightRows.class);

    /** How long a batch waits for its slowest lane. */
    private static final Duration CONFIRMATION_WAIT = Duration.ofSeconds(1);

    private static final Duration RESEND_PAUSE = Duration.ofSeconds(2);

    /** A send may block for seconds, and the relay's transaction must not outlast its limit. */
    private static final Duration SENDING_LIMIT = Duration.ofSeconds(3);

    private record Delivery(List<OutboxRow> rows, CompletableFuture<Void> sent, long startNanos) {
        boolean isConfirmed() {
            return sent.isDone() && !sent.isCompletedExceptionally();
        }

        boolean isDueAgain() {
            return sent.isCompletedExceptionally() && System.nanoTime() - startNanos > RESEND_PAUSE.toNanos();
        }
    }

    private final KafkaTemplate<String, String> kafka;
    private final Map<String, Delivery> byLane = new HashMap<>();

    /**
     * For each host whose latest assignments were split, how many parts have keys of their own. Those need tombstones
     * when a later message has fewer parts.
     */
    private final Map<String, Integer> keyedParts = new HashMap<>();

    InFlightRows(KafkaTemplate<String, String> kafka) {
        this.kafka = kafka;
        // The listener would log each record of a failed delivery with the start of its value.
        kafka.setProducerListener(null);
    }

    /**
     * The lanes that must be given no rows now. A failed lane is left out once its pause is over, so its rows are sent
     * again.
     */
    String[] busyLanes() {
        byLane.values().removeIf(Delivery::isDueAgain);
        return byLane.keySet().toArray(String[]::new);
    }

    /** Returns once Kafka has answered for all, or after a short wait. */
    void send(List<OutboxRow> rows) {
        long start = System.nanoTime();
        List<CompletableFuture<Void>> begun = new ArrayList<>();
        rows.stream()
                .collect(Collectors.groupingBy(OutboxRow::lane, LinkedHashMap::new, Collectors.toList()))
                .forEach((lane, its) -> {
                    if (System.nanoTime() - start < SENDING_LIMIT.toNanos()) {
                        CompletableFuture<Void> sent = sendInOrder(its).whenComplete((done, failure) -> {
                            if (failure != null) {
                                LOG.warn("The messages for {} will be sent again: {}", lane, failure.toString());
                            }
                        });
                        byLane.put(lane, new Delivery(its, sent, System.nanoTime()));
                        begun.add(sent);
                    }
                });
        allOf(begun)
                .exceptionally(logged -> null)
                .completeOnTimeout(null, CONFIRMATION_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** The ids of the rows that Kafka has confirmed since the last call. */
    long[] takeConfirmed() {
        List<Delivery> confirmed =
                byLane.values().stream().filter(Delivery::isConfirmed).toList();
        confirmed.forEach(delivery -> byLane.remove(delivery.rows().get(0).lane()));
        return confirmed.stream()
                .flatMap(delivery -> delivery.rows().stream())
                .mapToLong(OutboxRow::id)
                .toArray();
    }

    /** Whether a delivery has failed, or is still unanswered after its wait. */
    boolean isHeldUp() {
        return byLane.values().stream().anyMatch(delivery -> !delivery.isConfirmed());
    }

    private CompletableFuture<Void> sendInOrder(List<OutboxRow> rows) {
        try {
            return allOf(rows.stream()
                    .filter(row -> !row.replaced())
                    .flatMap(row -> records(row).stream())
                    .map(kafka::send)
                    .toList());
        } catch (RuntimeException refused) {
            return CompletableFuture.failedFuture(refused);
        }
    }

    private List<ProducerRecord<String, String>> records(OutboxRow row) {
        List<ProducerRecord<String, String>> records =
                new ArrayList<>(RecordParts.of(row.topic(), row.key(), row.payload()));
        if (row.topic().equals(Topic.ASSIGNMENTS.topicName())) {
            int now = records.size() - 1;
            Integer before = now == 0 ? keyedParts.remove(row.key()) : keyedParts.put(row.key(), now);
            IntStream.range(now, before == null ? 0 : before)
                    .forEach(index -> records.add(RecordParts.tombstone(row.topic(), row.key(), index)));
        }
        return records;
    }

    private static CompletableFuture<Void> allOf(List<? extends CompletableFuture<?>> sends) {
        return CompletableFuture.allOf(sends.toArray(CompletableFuture<?>[]::new));
    }
}
