package dev.weft.platform.bus;

import dev.weft.contracts.bus.Topic;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.utils.Utils;

/** Maps a key to its Kafka partition. */
public final class Partitions {
    private Partitions() {}

    /** The same choice as a Kafka producer makes for a record with this key. */
    public static int of(String key) {
        return Utils.toPositive(Utils.murmur2(key.getBytes(StandardCharsets.UTF_8))) % Topic.PARTITIONS;
    }
}
