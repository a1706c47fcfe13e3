package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * A waiting job's start in the latest plan.
 *
 * @param block empty for a job that the plan leaves out
 * @param firm whether the estimates behind it are narrow enough to justify keeping GPUs idle for it
 */
public record PlannedStart(JobId job, Instant at, Block block, int width, boolean firm) {}
