package dev.weft.allocator.store;

import dev.weft.contracts.jobs.Estimate;
import org.jspecify.annotations.Nullable;

/**
 * A cancellation or an estimate that overtook its job's submission. It is kept until the submission comes. For a job that
 * was cancelled while it was held none does, and this keeps a repeated announcement from bringing the job back.
 */
public record EarlyNews(
        String jobId, boolean cancelled, @Nullable Estimate estimate, long estimateRevision) {}
