package dev.weft.platform.inbox;

import dev.weft.contracts.bus.Message;
import java.util.List;
import java.util.Optional;

/**
 * Handles one partition number of every subscribed topic, on one thread. If a method throws, the handler is closed and
 * a new one reads on from the last commit.
 */
public interface Handler {
    /** Messages may repeat, and come in any order between topics. What they change goes through {@link Lease#commit}. */
    void handle(List<Message> messages);

    /** Called a few times a second, with or without messages. */
    default void tick() {}

    /** What part of its work it cannot do at the moment, in words that anyone may read. */
    default Optional<String> trouble() {
        return Optional.empty();
    }

    default void close() {}
}
