package dev.weft.executor.bus;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.json.Json;
import java.util.concurrent.CompletableFuture;
import org.springframework.kafka.core.KafkaTemplate;

/** Publishes a message. It may block on the broker, but reports a failure only through the returned future. */
@FunctionalInterface
public interface MessageSender {
    CompletableFuture<?> send(Message message);

    static MessageSender over(KafkaTemplate<String, String> kafka) {
        return message -> {
            try {
                return kafka.send(message.topic().topicName(), message.key(), Json.write(message));
            } catch (RuntimeException failure) {
                return CompletableFuture.failedFuture(failure);
            }
        };
    }
}
