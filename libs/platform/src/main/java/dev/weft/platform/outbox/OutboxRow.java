package dev.weft.platform.outbox;

import org.jspecify.annotations.Nullable;

/**
 * A message that waits in the outbox.
 *
 * @param payload null for a tombstone
 * @param replaced whether a later row has made it needless
 */
record OutboxRow(
        long id, String topic, String key, @Nullable String payload, boolean replaced) {
    /** Rows of one lane are sent in order. */
    String lane() {
        return topic + " " + key;
    }
}
