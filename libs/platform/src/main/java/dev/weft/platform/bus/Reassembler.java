package dev.weft.platform.bus;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Joins the {@link RecordParts} that one consumer reads. Parts may repeat, and other records may come between them. */
public final class Reassembler {
    private static final Pattern HEAD = Pattern.compile(RecordParts.PREFIX + "(\\w+) (\\d{1,6}) (\\d{1,6})\n");

    /**
     * A message is dropped if its next part does not come within this many records. Its send was cut off, and the
     * sender repeats it.
     */
    private static final int MAX_GAP_RECORDS = 1000;

    private record PartedMessage(String topic, int partition, String digest) {
        boolean isPartitionOf(ConsumerRecord<String, String> record) {
            return partition == record.partition() && topic.equals(record.topic());
        }
    }

    private static final class Unfinished {
        private final List<String> pieces = new ArrayList<>();
        private final long firstOffset;
        private long lastOffset;

        Unfinished(long offset) {
            firstOffset = offset;
            lastOffset = offset;
        }
    }

    private final Map<PartedMessage, Unfinished> unfinished = new HashMap<>();

    /** Returns an ordinary record as it is, the whole message for a last part, and nothing for any other part. */
    public Optional<ConsumerRecord<String, String>> take(ConsumerRecord<String, String> record) {
        unfinished
                .entrySet()
                .removeIf(message -> message.getKey().isPartitionOf(record)
                        && record.offset() - message.getValue().lastOffset > MAX_GAP_RECORDS);
        String value = record.value();
        if (value == null || !value.startsWith(RecordParts.PREFIX)) {
            return Optional.of(record);
        }
        Matcher head = HEAD.matcher(value);
        if (!head.lookingAt()) {
            return Optional.of(record);
        }
        var source = new PartedMessage(record.topic(), record.partition(), head.group(1));
        int index = Integer.parseInt(head.group(2));
        if (index == 0) {
            unfinished.putIfAbsent(source, new Unfinished(record.offset()));
        }
        Unfinished message = unfinished.get(source);
        if (message == null || index != message.pieces.size()) {
            return Optional.empty();
        }
        message.pieces.add(value.substring(head.end()));
        message.lastOffset = record.offset();
        if (message.pieces.size() < Integer.parseInt(head.group(3))) {
            return Optional.empty();
        }
        unfinished.remove(source);
        return Optional.of(new ConsumerRecord<>(
                record.topic(), record.partition(), record.offset(), record.key(), String.join("", message.pieces)));
    }

    /**
     * The offset to commit after {@code taken}: the next one, or that of the first part of a message that is still
     * incomplete.
     */
    public long resumeOffset(ConsumerRecord<String, String> taken) {
        long offset = taken.offset() + 1;
        for (Map.Entry<PartedMessage, Unfinished> message : unfinished.entrySet()) {
            if (message.getKey().isPartitionOf(taken)) {
                offset = Math.min(offset, message.getValue().firstOffset);
            }
        }
        return offset;
    }

    public void clear() {
        unfinished.clear();
    }
}
