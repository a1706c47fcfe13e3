package dev.weft.scheduling.pool;

import dev.weft.scheduling.model.GpuRange;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A job or a replica, as the scheduler sees it.
 *
 * @param submittedAt from when its age counts. It lies ahead for a held job that may not start before that time.
 * @param timeLimit enforced on each attempt
 * @param failedOn the names of the hosts where it has failed, which it uses only if no other has room
 * @param finishBy its deadline, which {@link Change.JobRevised} or another {@link Change.JobHeld} may change
 */
public record Job(
        JobId id,
        JobOwner owner,
        int priority,
        PreemptionClass preemptionClass,
        Needs needs,
        Instant submittedAt,
        WorkEstimate work,
        @Nullable Duration timeLimit,
        EarlierAttempts past,
        Set<String> failedOn,
        @Nullable Instant finishBy) {

    /** A job without a deadline. */
    public Job(
            JobId id,
            JobOwner owner,
            int priority,
            PreemptionClass preemptionClass,
            Needs needs,
            Instant submittedAt,
            WorkEstimate work,
            @Nullable Duration timeLimit,
            EarlierAttempts past,
            Set<String> failedOn) {
        this(id, owner, priority, preemptionClass, needs, submittedAt, work, timeLimit, past, failedOn, null);
    }

    /** A replica that any host could run. */
    public static Job replica(JobId id, JobOwner service, int gpus, Instant now) {
        return new Job(
                id,
                service,
                1,
                PreemptionClass.REPLICA,
                Needs.of(GpuRange.exactly(gpus)),
                now,
                WorkEstimate.ENDLESS,
                null,
                EarlierAttempts.none(now),
                Set.of());
    }

    public Job with(EarlierAttempts since) {
        return new Job(
                id, owner, priority, preemptionClass, needs, submittedAt, work, timeLimit, since, failedOn, finishBy);
    }

    public Job with(WorkEstimate estimate, @Nullable Duration limit) {
        return new Job(
                id, owner, priority, preemptionClass, needs, submittedAt, estimate, limit, past, failedOn, finishBy);
    }

    public Job with(Needs other) {
        return new Job(
                id, owner, priority, preemptionClass, other, submittedAt, work, timeLimit, past, failedOn, finishBy);
    }

    public Job withFinishBy(@Nullable Instant deadline) {
        return new Job(
                id, owner, priority, preemptionClass, needs, submittedAt, work, timeLimit, past, failedOn, deadline);
    }

    public String queue() {
        return owner.queue();
    }

    public boolean isReplicaOf(Service service) {
        return preemptionClass == PreemptionClass.REPLICA && owner.user().equals(service.name());
    }

    public boolean isCpuOnly() {
        return needs.isCpuOnly();
    }

    public boolean isFraction() {
        return needs.isFraction();
    }

    /** Whether both are fractions of one user in one queue. A replica counts as its service's owner's. */
    public boolean mayShareGpuWith(Job other) {
        return isFraction() && other.isFraction() && queue().equals(other.queue()) && person().equals(other.person());
    }

    /** The space keeps a service with no known owner apart from a user of the same name. */
    private String person() {
        return preemptionClass == PreemptionClass.REPLICA
                ? Objects.requireNonNullElse(needs.serviceOwner(), " " + owner.user())
                : owner.user();
    }

    /** The work done in an hour at this width. The work of a CPU job, as of a fraction, is counted in plain hours. */
    static int pace(int width) {
        return Math.max(1, width);
    }

    public GpuRange gpus() {
        return needs.gpus();
    }

    /** Its total time in the queue over all attempts, assuming that it is still waiting at {@code now}. */
    public Duration waited(Instant now) {
        return now.isAfter(past.queuedAt()) ? past.waited().plus(Times.between(past.queuedAt(), now)) : past.waited();
    }

    /** A quantile of the hours left to an attempt that has run on {@code width} GPUs for {@code ran} hours. */
    public double hoursLeft(int width, double ran, double quantile) {
        int pace = pace(width);
        double hours = work.left(past.gpuHoursDone() + ran * pace, quantile) / pace;
        return Math.max(Times.EPSILON_HOURS, Math.min(hours, limitHours() - ran));
    }

    /**
     * The chance that such an attempt is still running after {@code hours} more. With {@code strict} the estimate is
     * ignored, and the chance is 1 unless the time limit ends the attempt by then.
     */
    public double chanceOfOutlasting(int width, double ran, double hours, boolean strict) {
        if (limitHours() - ran <= hours + Times.EPSILON_HOURS) {
            return 0;
        }
        return strict
                ? 1
                : work.chanceOfNeedingMore(
                        past.gpuHoursDone() + ran * pace(width), (hours + Times.EPSILON_HOURS) * pace(width));
    }

    public boolean hasLongerLimitThan(Job other) {
        return limitHours() > other.limitHours();
    }

    private double limitHours() {
        return timeLimit == null ? Double.POSITIVE_INFINITY : Times.hours(timeLimit);
    }
}
