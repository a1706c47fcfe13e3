package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/** Tells a line-up where the jobs that are not urgent yet will stop letting others pass. */
final class DeadlineTurns {
    private final Draft draft;
    private final FairShares shares;
    private final Deque<DeadlineBooking> later;
    private final List<DeadlineBooking> urgent = new ArrayList<>();

    DeadlineTurns(Draft draft, FairShares shares) {
        this.draft = draft;
        this.shares = shares;
        later = new ArrayDeque<>(draft.pool().deadlines().bookings());
    }

    /**
     * The jobs that go ahead of {@code next}, each returned once.
     *
     * @param wouldBeLate whether a booking could not start in time if {@code next} went first
     */
    List<JobId> before(WaitingLine.Place next, Predicate<DeadlineBooking> wouldBeLate) {
        while (!later.isEmpty()
                && urgent.size() < SchedulerTuning.MAX_PLANNED_JOBS
                && wouldBeLate.test(later.element())) {
            urgent.add(later.remove());
        }
        List<JobId> ahead = new ArrayList<>();
        urgent.removeIf(booking ->
                shares.compare(requireNonNull(draft.place(booking.job().id())).whenUrgent(), next) <= 0
                        && ahead.addAll(draft.pool().deadlines().jobsOf(booking)));
        return ahead;
    }
}
