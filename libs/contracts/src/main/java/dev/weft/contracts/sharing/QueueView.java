package dev.weft.contracts.sharing;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import org.jspecify.annotations.Nullable;

/**
 * A queue as the API returns it.
 *
 * @param webhookStatus null if the queue has no webhook
 * @param warning in the reply to a put: what will give way, if more is now asked for than there is
 */
public record QueueView(
        String name,
        @JsonUnwrapped QueueSpec spec,
        @Nullable WebhookStatus webhookStatus,
        @Nullable String warning) {
    public QueueView(String name, QueueSpec spec, @Nullable String warning) {
        this(name, spec, null, warning);
    }
}
