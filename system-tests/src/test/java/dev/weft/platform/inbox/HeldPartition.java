package dev.weft.platform.inbox;

import dev.weft.contracts.bus.Message;
import dev.weft.platform.outbox.Outbox;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.springframework.jdbc.core.JdbcTemplate;

/** Lets the simulation drive a {@link Partition}, with its {@link Fence} and {@link CatchUpCheck}, as an {@link Inbox} does. */
public final class HeldPartition {
    private final Cursor cursor = new Cursor();
    private final Partition partition;

    /** @param ends says where a topic ends, unless the broker is down */
    public HeldPartition(
            String service,
            int number,
            Subscription subscription,
            OffsetStore positions,
            Function<ConsumerRecord<String, String>, Message> reader,
            Function<String, OptionalLong> ends) {
        List<TopicPartition> topics = subscription.topics().stream()
                .map(topic -> new TopicPartition(topic.topicName(), number))
                .toList();
        // The outbox would take dead letters, and fails if there is one.
        var outbox = new Outbox(new JdbcTemplate(), () -> {});
        var backlog = new CatchUpCheck(() -> admin(topics, ends));
        partition = new Partition(
                new Partition.Context(
                        service,
                        subscription,
                        cursor,
                        reader,
                        new Fence(positions),
                        outbox,
                        new JdbcTemplate(),
                        backlog,
                        new InboxMeters()),
                number,
                topics);
    }

    /** It answers every call as it would {@code listOffsets}, which is all that it is asked. */
    private static Admin admin(List<TopicPartition> topics, Function<String, OptionalLong> ends) {
        return (Admin) Proxy.newProxyInstance(
                Admin.class.getClassLoader(), new Class<?>[] {Admin.class}, (proxy, method, arguments) -> {
                    Map<TopicPartition, KafkaFuture<ListOffsetsResultInfo>> answers = new HashMap<>();
                    topics.forEach(topic -> answers.put(topic, answer(ends.apply(topic.topic()))));
                    return new ListOffsetsResult(answers);
                });
    }

    private static KafkaFuture<ListOffsetsResultInfo> answer(OptionalLong end) {
        var answer = new KafkaFutureImpl<ListOffsetsResultInfo>();
        end.ifPresentOrElse(
                offset -> answer.complete(new ListOffsetsResultInfo(offset, -1, Optional.empty())),
                () -> answer.completeExceptionally(new TimeoutException()));
        return answer;
    }

    public boolean isOpen() {
        return !cursor.paused;
    }

    public long position(String topic) {
        return cursor.offsets.get(topic);
    }

    public void deliver(List<ConsumerRecord<String, String>> records) {
        records.forEach(record -> cursor.offsets.put(record.topic(), record.offset() + 1));
        partition.deliver(records);
    }

    public void tick() {
        partition.open();
        partition.tick();
    }

    public void suspend() {
        partition.suspend();
    }

    /** A consumer that only keeps its place. */
    private static final class Cursor extends MockConsumer<String, String> {
        private final Map<String, Long> offsets = new HashMap<>();
        private boolean paused;

        Cursor() {
            super("earliest");
        }

        @Override
        public synchronized void pause(Collection<TopicPartition> topics) {
            paused = true;
        }

        @Override
        public synchronized void resume(Collection<TopicPartition> topics) {
            paused = false;
        }

        @Override
        public synchronized void seek(TopicPartition topic, long offset) {
            offsets.put(topic.topic(), offset);
        }

        @Override
        public synchronized void seekToBeginning(Collection<TopicPartition> topics) {
            topics.forEach(topic -> seek(topic, 0));
        }

        @Override
        public synchronized long position(TopicPartition topic, Duration timeout) {
            return offsets.get(topic.topic());
        }
    }
}
