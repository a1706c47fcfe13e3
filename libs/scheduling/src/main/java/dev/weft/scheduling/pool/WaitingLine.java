package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The waiting jobs of one owner that make the same request. If one of them finds no free block, none does, so the
 * scheduler can skip them together.
 */
public final class WaitingLine {
    static final Comparator<Place> BY_AGE = Comparator.<Place, Instant>comparing(
                    place -> place.job().submittedAt())
            .thenComparingLong(Place::arrival);

    /** Urgent jobs come before the others, and they and the yielding ones go by their deadlines. */
    public static final Comparator<Place> BY_DEADLINE = Comparator.comparingLong(Place::dueMillis);

    /** The order within a band: {@link #BY_DEADLINE}, then the least predicted GPU time, then age. */
    public static final Comparator<Place> BY_WORK = (one, other) -> one.dueMillis() != other.dueMillis()
            ? BY_DEADLINE.compare(one, other)
            : one.gpuHours() != other.gpuHours()
                    ? Double.compare(one.gpuHours(), other.gpuHours())
                    : BY_AGE.compare(one, other);

    /** The order of one user's jobs: the highest band first, and then {@link #BY_WORK}. */
    public static final Comparator<Place> IN_ORDER = (one, other) -> one.bandWithDeadline() != other.bandWithDeadline()
            ? Integer.compare(other.bandWithDeadline(), one.bandWithDeadline())
            : BY_WORK.compare(one, other);

    public static final Comparator<Place> BY_SENIORITY = (one, other) ->
            one.band() != other.band() ? Integer.compare(other.band(), one.band()) : BY_AGE.compare(one, other);

    /**
     * A waiting job, with the keys that order it.
     *
     * @param band its priority, raised by {@link Ageing}
     * @param gpuHours its predicted GPU time
     * @param arrival a sequence number that breaks the last ties
     * @param deadline null if it has none, or is held
     */
    public record Place(
            Job job,
            int band,
            double gpuHours,
            long arrival,
            @Nullable DeadlinePlan deadline) {
        /** Below every priority, even with the band that a queue gains by being within its share. */
        private static final int YIELDING_BAND = -1;

        static Place of(Job job, int band, long arrival, @Nullable DeadlinePlan deadline) {
            int width = Job.pace(job.gpus().min());
            return new Place(
                    job, band, width * job.hoursLeft(width, 0, SchedulerTuning.ORDER_QUANTILE), arrival, deadline);
        }

        /** A held or running job has not aged, and has yet to arrive. */
        public static Place unqueued(Job job) {
            return of(job, job.priority(), Long.MAX_VALUE, null);
        }

        /** Whether waiting has raised it above its priority. */
        public boolean isRaised() {
            return band > job.priority();
        }

        public boolean isYielding() {
            return deadline != null && deadline.stage() == DeadlinePlan.Stage.YIELDING;
        }

        public boolean isUrgent() {
            return deadline != null && deadline.stage() == DeadlinePlan.Stage.URGENT;
        }

        /** Whether it has a deadline that it may still meet. */
        public boolean hasOpenDeadline() {
            return deadline != null && deadline.stage() != DeadlinePlan.Stage.LOST;
        }

        /** Its band among its owner's jobs. Beside others' jobs, urgency counts only within the owner's share. */
        public int bandWithDeadline() {
            if (deadline == null) {
                return band;
            }
            return isUrgent() ? Math.max(band, deadline.maxPriority()) : isYielding() ? YIELDING_BAND : band;
        }

        /** The place that it will have once its deadline is urgent. */
        public Place whenUrgent() {
            return deadline == null ? this : new Place(job, band, gpuHours, arrival, deadline.urgent());
        }

        private long dueMillis() {
            return deadline != null && (isUrgent() || isYielding())
                    ? deadline.due().toEpochMilli()
                    : Long.MAX_VALUE;
        }
    }

    /** What the jobs of a line have in common. */
    public record Kind(
            JobOwner owner,
            PreemptionClass preemptionClass,
            Needs needs,
            @Nullable Duration timeLimit) {
        public static Kind of(Job job) {
            return new Kind(job.owner(), job.preemptionClass(), job.needs(), job.timeLimit());
        }
    }

    private final NavigableSet<Place> inOrder = new TreeSet<>(IN_ORDER);
    private final NavigableSet<Place> bySeniority = new TreeSet<>(BY_SENIORITY);

    void add(Place place) {
        inOrder.add(place);
        bySeniority.add(place);
    }

    /** Returns whether the line is now empty. */
    boolean remove(Place place) {
        inOrder.remove(place);
        bySeniority.remove(place);
        return inOrder.isEmpty();
    }

    public Place first() {
        return inOrder.first();
    }

    public @Nullable Place after(Place place) {
        return inOrder.higher(place);
    }

    /** The next job that differs in band or predicted GPU time. A job array of any size is thus skipped in one call. */
    public @Nullable Place afterIdenticalJobs(Place place) {
        return after(
                new Place(place.job(), place.band(), Math.nextUp(place.gpuHours()), Long.MIN_VALUE, place.deadline()));
    }

    public Collection<Place> bySeniority() {
        return Collections.unmodifiableSet(bySeniority);
    }
}
