package dev.weft.scheduling.pool;

/** Whom a job counts for. A replica's {@code user} is its service. */
public record Owner(String queue, String user) {}
