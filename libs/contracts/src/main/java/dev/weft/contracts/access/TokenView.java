package dev.weft.contracts.access;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A token, without its text.
 *
 * @param user for a host's credential, the host's name
 * @param pool for a host's credential, the pool that it joined
 * @param defaultQueue where its jobs and services go if they name no queue
 */
public record TokenView(
        String id,
        String user,
        Role role,
        @Nullable Integer uid,
        List<Integer> gids,
        @Nullable String pool,
        Instant createdAt,
        @Nullable Instant expiresAt,
        @Nullable String defaultQueue) {
    /** The user of the token in {@code admin.token}. */
    public static final String ADMIN_USER = "admin";
}
