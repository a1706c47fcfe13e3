package dev.weft.allocator.store;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.Pool;
import org.jspecify.annotations.Nullable;

/**
 * A cancellation or an estimate that overtook its job's submission. It is kept until the submission comes. For a job that
 * was cancelled while it was held none does, and this keeps a repeated announcement from bringing the job back. A held job's
 * estimate is kept here too.
 */
public record EarlyNews(
        String jobId, boolean cancelled, @Nullable JobForecast forecast) {
    public void applyTo(Pool pool) {
        if (forecast != null) {
            pool.estimate(jobId, forecast);
        }
        if (cancelled) {
            pool.cancel(jobId);
        }
    }
}
