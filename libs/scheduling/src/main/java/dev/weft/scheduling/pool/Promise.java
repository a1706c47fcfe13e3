package dev.weft.scheduling.pool;

/**
 * A block that is set aside for a job. The job starts there, at {@code width}, once the preempted jobs have left the
 * block, or once it has itself been moved or released.
 */
public record Promise(JobId job, Block block, int width) {}
