package dev.weft.platform.bus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.Sha256;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a message that is too large for one record into several, which a {@link Reassembler} joins again. A part is the
 * line {@code part DIGEST INDEX COUNT} and a piece of the text.
 */
public final class RecordParts {
    /** A character takes at most three bytes, so a record stays below the 1 MiB that a broker takes by default. */
    public static final int MAX_CHARS = 300_000;

    static final String PREFIX = "part ";

    private RecordParts() {}

    /** The last part has the message's key. The others have keys of their own, so that compaction keeps them. */
    public static List<ProducerRecord<String, String>> of(String topic, String key, @Nullable String text) {
        if (text == null || text.length() <= MAX_CHARS) {
            return List.of(new ProducerRecord<>(topic, key, text));
        }
        List<String> pieces = pieces(text);
        String digest = Sha256.hex(text.getBytes(UTF_8));
        List<ProducerRecord<String, String>> parts = new ArrayList<>();
        for (int index = 0; index < pieces.size(); index++) {
            parts.add(new ProducerRecord<>(
                    topic,
                    Partitions.of(key),
                    index == pieces.size() - 1 ? key : keyOfPart(key, index),
                    PREFIX + digest + " " + index + " " + pieces.size() + "\n" + pieces.get(index)));
        }
        return parts;
    }

    /** Lets compaction drop a part of an earlier, longer message. */
    public static ProducerRecord<String, String> tombstone(String topic, String key, int index) {
        return new ProducerRecord<>(topic, Partitions.of(key), keyOfPart(key, index), null);
    }

    /** No host, pool or service has a # in its name. */
    private static String keyOfPart(String key, int index) {
        return key + "#" + index;
    }

    private static List<String> pieces(String text) {
        List<String> pieces = new ArrayList<>();
        int from = 0;
        while (from < text.length()) {
            int to = Math.min(from + MAX_CHARS, text.length());
            if (to < text.length() && Character.isLowSurrogate(text.charAt(to))) {
                to--;
            }
            pieces.add(text.substring(from, to));
            from = to;
        }
        return pieces;
    }
}
