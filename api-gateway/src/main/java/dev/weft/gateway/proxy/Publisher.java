package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.Message;
import java.util.concurrent.Future;

/**
 * Publishes the gateway's messages. There is no outbox: a lost traffic count leaves a gap, and a lost upload is
 * reported to its sender.
 */
public interface Publisher {
    /** The result completes once the bus has the message. */
    Future<?> publish(Message message);
}
