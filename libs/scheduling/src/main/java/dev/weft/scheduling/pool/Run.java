package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * A job that holds a block.
 *
 * @param width how many of the block's GPUs it uses: all, unless it is exclusive. A CPU job has none, on one host
 * @param band its priority after ageing, as it was when the job started
 */
public record Run(Job job, Block block, int width, Instant startedAt, int band) {
    public double hoursRun(Instant now) {
        return Times.hours(startedAt, now);
    }

    /** A quantile of the hours until the block is free. Always above zero. */
    public double hoursLeft(Instant now, double quantile) {
        return job.hoursLeft(width, hoursRun(now), quantile);
    }

    public Instant expectedEnd(Instant now) {
        return now.plus(Times.ofHours(hoursLeft(now, WorkEstimate.MEDIAN)));
    }

    /** The job as it is queued again at {@code now}, having worked until {@code stoppedAt}. */
    public Job requeued(Instant stoppedAt, Instant now) {
        double done = job.preemptionClass() == PreemptionClass.SPOT_SAVING
                ? job.past().gpuHoursDone() + hoursRun(stoppedAt) * Job.pace(width)
                : 0;
        return job.with(
                new EarlierAttempts(now, job.waited(startedAt), done, job.past().saveTime()));
    }
}
