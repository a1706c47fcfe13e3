package dev.weft.simulator.trace;

import dev.weft.forecasting.hours.Ending;
import dev.weft.scheduling.model.GpuRange;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A job that a real cluster ran. Times are in seconds from the trace's start. Text that the trace lacks is empty.
 *
 * @param duration how long it really ran, and at least 1
 * @param gpus the count that it ran on for that long
 * @param ending a success, unless the trace says otherwise
 * @param range the counts that it could have run on, which include {@code gpus}; its work scales perfectly
 * @param priority from 1 to 10
 * @param timeLimit for a run on {@code gpus}, and never shorter than {@code duration}
 * @param gpuFraction below 1, the part of its one GPU that it used
 */
public record TraceJob(
        String id,
        long submit,
        long duration,
        int gpus,
        String user,
        String queue,
        String name,
        String type,
        Ending ending,
        GpuRange range,
        int priority,
        @Nullable Duration timeLimit,
        double gpuFraction) {
    public static final int DEFAULT_PRIORITY = 5;

    /** A job of an exact count, with the default priority and no limit. */
    public TraceJob(
            String id,
            long submit,
            long duration,
            int gpus,
            String user,
            String queue,
            String name,
            String type,
            Ending ending) {
        this(
                id,
                submit,
                duration,
                gpus,
                user,
                queue,
                name,
                type,
                ending,
                GpuRange.exactly(gpus),
                DEFAULT_PRIORITY,
                null,
                1);
    }

    /** The same job with this range, priority and time limit. */
    public TraceJob withRequests(GpuRange otherRange, int otherPriority, @Nullable Duration otherLimit) {
        return new TraceJob(
                id,
                submit,
                duration,
                gpus,
                user,
                queue,
                name,
                type,
                ending,
                otherRange,
                otherPriority,
                otherLimit,
                gpuFraction);
    }

    /** The same job, on this part of its one GPU. */
    public TraceJob withGpuFraction(double fraction) {
        return new TraceJob(
                id, submit, duration, gpus, user, queue, name, type, ending, range, priority, timeLimit, fraction);
    }

    /**
     * The owner for fair share and estimates. In a trace without users it is the queue, since a team's jobs are similar
     * too.
     */
    public String userOrQueue() {
        return user.isEmpty() ? queue : user;
    }

    TraceJob withIdAndSubmit(String otherId, long otherSubmit) {
        return new TraceJob(
                otherId,
                otherSubmit,
                duration,
                gpus,
                user,
                queue,
                name,
                type,
                ending,
                range,
                priority,
                timeLimit,
                gpuFraction);
    }
}
