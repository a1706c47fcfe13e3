package dev.weft.scheduling.pool;

/** The queue and the user that a job is charged to. A replica's {@code user} is its service's name. */
public record JobOwner(String queue, String user) {}
