package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * What the latest plan has for a waiting job.
 *
 * @param block empty for a job that the plan leaves out
 * @param firm whether the estimates that it rests on are narrow enough to keep GPUs idle for it
 */
public record PlannedStart(JobId job, Instant at, Block block, int width, boolean firm) {}
