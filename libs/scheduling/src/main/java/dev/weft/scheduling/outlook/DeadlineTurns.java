package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/** Tells a line-up where the jobs that are not urgent yet will stop letting others pass. */
final class DeadlineTurns {
    private final Draft draft;
    private final FairShares shares;
    private final FairShares sharesNow;
    private final FreeTimes free;
    private final Deque<DeadlineBooking> later;
    private final List<DeadlineBooking> urgent = new ArrayList<>();

    /** {@code shares} change as the line-up goes on, and {@code sharesNow} do not. */
    DeadlineTurns(Draft draft, FairShares shares, FairShares sharesNow, FreeTimes free) {
        this.draft = draft;
        this.shares = shares;
        this.sharesNow = sharesNow;
        this.free = free;
        later = new ArrayDeque<>(draft.pool().deadlines().bookings());
    }

    /** The jobs that go ahead of {@code next}, each returned once. */
    List<JobId> before(WaitingLine.Place next, Predicate<JobId> isLinedUp) {
        while (!later.isEmpty()
                && urgent.size() < SchedulerTuning.MAX_PLANNED_JOBS
                && (isLinedUp.test(later.element().job().id()) || wouldBeLate(later.element(), next.job()))) {
            urgent.add(later.remove());
        }
        List<JobId> ahead = new ArrayList<>();
        urgent.removeIf(booking ->
                shares.compare(requireNonNull(draft.place(booking.job().id())).whenUrgent(), next) <= 0
                        && ahead.addAll(draft.pool().deadlines().jobsOf(booking)));
        return ahead;
    }

    /** Whether too few GPUs would be free by the booking's start if {@code next} went first. */
    private boolean wouldBeLate(DeadlineBooking booking, Job next) {
        double startBy = Times.hours(draft.now(), booking.startBy());
        FreeTimes.JobProfile first = free.profile(next);
        for (PriorityQueue<Double> times : free.profile(booking.job()).limits()) {
            if (first.limits().contains(times)
                    && Math.max(times.element(), first.firstBlock()) + first.length() > startBy
                    && times.stream().filter(hours -> hours <= startBy).count()
                            < first.width() + booking.gpus() + booking.gpusAhead()) {
                return true;
            }
        }
        return false;
    }

    /**
     * The hours until a job's latest start, given those without and with the future arrivals that overtake it. A deadline
     * lets them pass only until the start that it has booked.
     */
    double latestStart(JobId job, double hours, double overtaken) {
        WaitingLine.Place place = draft.place(job);
        if (place == null || !place.hasOpenDeadline()) {
            return overtaken;
        }
        DeadlineBooking booking = draft.pool().deadlines().bookingOf(job);
        double booked = booking == null ? -1 : Times.hours(draft.now(), booking.startBy());
        if (hours <= booked) {
            return place.isYielding() ? booked : Math.min(booked, overtaken);
        }
        return sharesNow.isUrgentWithinShare(place.whenUrgent()) ? hours : overtaken;
    }
}
