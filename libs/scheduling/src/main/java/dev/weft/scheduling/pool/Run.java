package dev.weft.scheduling.pool;

import java.time.Instant;

/**
 * A job that holds a block.
 *
 * @param width how many of the block's GPUs it uses: all, unless it is exclusive
 * @param band the one that it had reached when it started, and keeps
 */
public record Run(Job job, Block block, int width, Instant startedAt, int band) {
    public double hoursRun(Instant now) {
        return Times.hours(startedAt, now);
    }

    /** Until the block is free, at that quantile: always some. */
    public double hoursLeft(Instant now, double level) {
        return job.hoursLeft(width, hoursRun(now), level);
    }

    public Instant expectedEnd(Instant now) {
        return now.plus(Times.ofHours(hoursLeft(now, Work.MEDIAN)));
    }

    /** The job as it is queued again at {@code now}, having worked until {@code stoppedAt}. */
    public Job requeued(Instant stoppedAt, Instant now) {
        double done = job.tenure() == Tenure.SPOT_SAVING ? job.past().gpuHoursDone() + hoursRun(stoppedAt) * width : 0;
        return job.with(new Past(now, job.waited(startedAt), done, job.past().saveTime()));
    }
}
