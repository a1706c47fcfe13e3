package dev.weft.executor.join;

import org.jspecify.annotations.Nullable;

/**
 * An event, published when the stack starts or stops accepting this host's reports. {@code trouble} is null while it
 * accepts them.
 */
public record GatewayContact(@Nullable String trouble) {}
