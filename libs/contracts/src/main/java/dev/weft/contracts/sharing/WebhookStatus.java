package dev.weft.contracts.sharing;

import dev.weft.contracts.json.WireName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How the deliveries to a queue's webhook are going. Anyone may read it, so it quotes neither the URL nor a reply.
 *
 * @param pending the events that the receiver has not yet taken
 * @param pendingSince when the oldest of them was recorded
 * @param givenUp the events that will never be delivered
 * @param lastError it stays after the receiver has recovered
 */
public record WebhookStatus(
        State state,
        long pending,
        @Nullable Instant pendingSince,
        long givenUp,
        @Nullable Instant lastDeliveredAt,
        @Nullable String lastError,
        @Nullable Instant lastErrorAt) {

    public enum State implements WireName {
        IDLE,
        DELIVERING,
        RETRYING
    }
}
