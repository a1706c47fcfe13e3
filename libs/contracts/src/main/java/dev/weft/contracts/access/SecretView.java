package dev.weft.contracts.access;

import java.time.Instant;

/**
 * A secret, without its value.
 *
 * @param queue the one that it is shared with; empty if it is its owner's alone
 * @param user its owner, who first stored it
 */
public record SecretView(String name, String queue, String user, Instant updatedAt) {}
