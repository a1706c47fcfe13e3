package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.RoomForecast;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;

/**
 * Keeps room for the jobs that have a deadline and are not urgent yet. Another job may start if, with it, each of those
 * is still likely enough to find GPUs by its latest start.
 */
final class DeadlineReservations {
    private final Draft draft;
    private final FitCheck check;
    private final List<DeadlineBooking> bookings;

    DeadlineReservations(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
        List<DeadlineBooking> all = draft.pool().deadlines().bookings();
        bookings = all.subList(0, Math.min(all.size(), SchedulerTuning.MAX_PLANNED_JOBS));
    }

    /** Why the job may not start on this block, if a deadline needs it. */
    Optional<FitResult.Obstacle> refusal(Job job, int width, Block block) {
        RoomForecast withJob = null;
        for (DeadlineBooking booking : bookings) {
            if (!binds(booking, job, width)) {
                continue;
            } else if (withJob == null) {
                List<Run> starts = new ArrayList<>(draft.bookings());
                starts.add(new Run(job, block, width, draft.now(), job.priority()));
                withJob = new RoomForecast(draft.pool(), draft.now(), starts);
            }
            double risk = withJob.chanceOfNoRoom(booking);
            if (risk > SchedulerTuning.DEADLINE_ROOM_RISK
                    && risk > new RoomForecast(draft.pool(), draft.now(), draft.bookings()).chanceOfNoRoom(booking)) {
                return Optional.of(new FitResult.Obstacle(
                        FitResult.Kind.DEADLINE,
                        () -> "the free GPUs are kept for %s, which needs %s within %s to meet its deadline"
                                .formatted(
                                        booking.job().id(),
                                        ReasonText.gpus(booking.gpus()),
                                        ReasonText.time(Times.between(draft.now(), booking.startBy())))));
            }
        }
        return Optional.empty();
    }

    /**
     * A booking holds back only the jobs that its own would go before if it were urgent. It never holds back an earlier
     * deadline or a claimant, since its own job may be waiting for those.
     */
    private boolean binds(DeadlineBooking booking, Job job, int width) {
        Job owner = booking.job();
        WaitingLine.Place mine = draft.place(job.id());
        if (mine == null
                || !draft.isWaiting(owner.id())
                || job.preemptionClass() == PreemptionClass.REPLICA
                || draft.claimOf(job) != null
                || (mine.hasOpenDeadline()
                        && !requireNonNull(mine.deadline()).due().isAfter(booking.due()))
                || (!job.queue().equals(owner.queue()) && draft.isGuaranteed(job, width))) {
            return false;
        }
        return check.shares().compare(requireNonNull(draft.place(owner.id())).whenUrgent(), mine) < 0
                && check.couldStart(owner);
    }

    DoubleStream dueHours() {
        return bookings.stream()
                .mapToDouble(booking -> RoomForecast.roundedDown(Times.hours(draft.now(), booking.startBy())));
    }
}
