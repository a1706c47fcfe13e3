package dev.weft.allocator.store;

import dev.weft.allocator.pool.Pool;
import dev.weft.allocator.pool.jobs.JobForecast;
import org.jspecify.annotations.Nullable;

/**
 * A cancellation or an estimate that arrived before its job's submission, and is stored until that comes. This includes
 * a held job's estimate. A job that was cancelled while it was held is never submitted, and its stored cancellation
 * keeps a repeated announcement from bringing it back.
 */
public record EarlyMessages(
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
