package dev.weft.platform.inbox;

import dev.weft.contracts.bus.DeadLetter;
import dev.weft.contracts.bus.Topic;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a service consumes. It declares one of these as a bean.
 *
 * @param handlers makes the handler for a partition that this instance has taken, from the stored state
 * @param givenUp runs for each dead letter, at the end of the transaction that records it
 * @param unread kinds of message that are skipped without parsing, because they are frequent and of no use here
 */
public record Subscription(
        List<Topic> topics, Function<Lease, Handler> handlers, Consumer<DeadLetter> givenUp, List<String> unread) {
    public Subscription(List<Topic> topics, Function<Lease, Handler> handlers, Consumer<DeadLetter> givenUp) {
        this(topics, handlers, givenUp, List.of());
    }

    public Subscription(List<Topic> topics, Function<Lease, Handler> handlers) {
        this(topics, handlers, letter -> {});
    }

    public Subscription skipping(String kind) {
        return new Subscription(topics, handlers, givenUp, List.of(kind));
    }
}
