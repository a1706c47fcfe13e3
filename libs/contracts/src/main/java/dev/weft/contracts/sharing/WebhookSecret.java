package dev.weft.contracts.sharing;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The secret with which a queue's events are signed.
 *
 * @param previousSignsUntil until when events also carry a signature by the secret that this one replaced
 */
public record WebhookSecret(String secret, @Nullable Instant previousSignsUntil) {
    /** Standard Webhooks writes a secret as this and its key in Base64. */
    public static final String PREFIX = "whsec_";
}
