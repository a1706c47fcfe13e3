package dev.weft.scheduling.outlook;

import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import java.time.Instant;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The chance, from 0 to 1, that a job ends after its {@code finishBy}. Each method is empty for a job without one. For
 * a queued or held job, ask {@link Projection#deadlineRisk}.
 */
public final class DeadlineRisk {
    /** The wait's distribution is cut into slices that are this far apart in log odds. */
    private static final double SLICE_LOG_ODDS = 0.25;

    private static final int SLICES_EACH_SIDE = 28;

    /** The log odds of nine in ten, at which the latest start lies. */
    private static final double LATEST_LOG_ODDS = Math.log(9);

    private DeadlineRisk() {}

    /** Of a running job, given how long it has run. This needs no projection. */
    public static OptionalDouble of(Run run, Instant now) {
        Instant finishBy = run.job().finishBy();
        return finishBy == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(
                        chanceOfNeedingOver(run.job(), run.width(), run.hoursRun(now), Times.hours(now, finishBy)));
    }

    /**
     * Of a job that will start on {@code width} GPUs within this range. The wait is taken to be log-logistic, with the
     * expected start as its median and the latest as its p90.
     */
    public static OptionalDouble of(Job job, int width, Projection.Start start, Instant now) {
        return of(job, width, start, null, now);
    }

    /** With {@code reservedFor}, the wait ends by then, except with the risk that the reservation accepts. */
    public static OptionalDouble of(
            Job job, int width, Projection.Start start, @Nullable Instant reservedFor, Instant now) {
        if (job.finishBy() == null) {
            return OptionalDouble.empty();
        }
        double left = Times.hours(now, job.finishBy());
        double median = Times.hours(now, start.expected());
        double latest = Math.max(median, Times.hours(now, start.latest()));
        double longest = reservedFor == null ? Double.POSITIVE_INFINITY : Times.hours(now, reservedFor);
        double risk = 0;
        double below = 0;
        for (int slice = -SLICES_EACH_SIDE; slice <= SLICES_EACH_SIDE; slice++) {
            double upTo = slice == SLICES_EACH_SIDE ? 1 : 1 / (1 + Math.exp(-(slice + 0.5) * SLICE_LOG_ODDS));
            double wait = waitAt(slice * SLICE_LOG_ODDS / LATEST_LOG_ODDS, median, latest);
            double late = chanceOfNeedingOver(job, width, 0, left - Math.min(wait, longest));
            double noRoom = wait >= longest ? SchedulerTuning.DEADLINE_ROOM_RISK : 0;
            risk += (upTo - below) * (late + (1 - late) * noRoom);
            below = upTo;
        }
        return OptionalDouble.of(Math.min(1, risk));
    }

    /**
     * The wait at {@code position}, which is 0 at the median and 1 at the p90. The tail grows no faster than the square
     * of the position, because a median of almost nothing would otherwise make it endless.
     */
    private static double waitAt(double position, double median, double latest) {
        double logLogistic =
                median == 0 ? (position > 0 ? latest * position : 0) : median * Math.pow(latest / median, position);
        return position > 1 ? Math.min(logLogistic, median + (latest - median) * position * position) : logLogistic;
    }

    private static double chanceOfNeedingOver(Job job, int width, double ran, double hours) {
        return hours <= 0 ? 1 : job.chanceOfOutlasting(width, ran, hours, false);
    }
}
