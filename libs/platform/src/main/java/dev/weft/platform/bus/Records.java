package dev.weft.platform.bus;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.core.JacksonException;

/** Parses Kafka records into messages. */
public final class Records {
    private Records() {}

    /** Returns the record's message, or a {@link DeadLetter} if it is unreadable or has the wrong topic or key. */
    public static Message read(String consumer, ConsumerRecord<String, String> record) {
        try {
            Message message = record.value() == null ? null : Json.read(record.value(), Message.class);
            if (message == null) {
                return deadLetter(consumer, record, "the record is empty");
            }
            if (!message.topic().topicName().equals(record.topic()) || !Objects.equals(message.key(), record.key())) {
                return deadLetter(consumer, record, "the message belongs under another topic or key");
            }
            return message;
        } catch (JacksonException unreadable) {
            return deadLetter(consumer, record, unreadable.getOriginalMessage());
        }
    }

    /**
     * Checks the kind without parsing the JSON. It relies on Weft writing the kind first, and is false for other
     * layouts.
     */
    public static boolean isOfKind(ConsumerRecord<String, String> record, String kind) {
        return record.value() != null && record.value().startsWith("{\"kind\":\"" + kind + "\"");
    }

    /** Such a record only asks compaction to drop its key. */
    public static boolean isTombstone(ConsumerRecord<String, String> record) {
        return record.value() == null
                && Stream.of(Topic.values())
                        .anyMatch(
                                topic -> topic.compacted() && topic.topicName().equals(record.topic()));
    }

    public static DeadLetter deadLetter(String consumer, ConsumerRecord<String, String> record, String error) {
        return new DeadLetter(consumer, source(record), error, requireNonNullElse(record.value(), ""));
    }

    /** Names a record by its topic, partition and offset. */
    public static String source(ConsumerRecord<String, String> record) {
        return record.topic() + "-" + record.partition() + "@" + record.offset();
    }
}
