package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.DeadlinePlan;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.RoomForecast;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds the waiting jobs that count on some runs' GPUs to meet their deadlines. */
final class DeadlineRecalls {
    private DeadlineRecalls() {}

    /** The latest starts for which there is room if the runs have ended, and too likely none if they go on. */
    static List<DeadlineBooking> needing(List<Run> runs, Draft draft, FitCheck check) {
        List<DeadlineBooking> bookings = bookings(draft, check);
        if (bookings.isEmpty()) {
            return bookings;
        }
        RoomForecast ended = roomAfter(runs, run -> new Change.JobLeft(run.job().id()), draft);
        RoomForecast goingOn =
                roomAfter(runs, run -> new Change.JobRevised(run.job().with(WorkEstimate.ENDLESS, null)), draft);
        return bookings.stream()
                .filter(booking -> goingOn.chanceOfNoRoom(booking)
                        > Math.max(SchedulerTuning.DEADLINE_ROOM_RISK, ended.chanceOfNoRoom(booking)))
                .toList();
    }

    /** As for a start, a deadline wins nothing from a priority above its queue's highest, or from another queue's guarantee. */
    static boolean binds(DeadlineBooking booking, Run run, Draft draft) {
        Job job = run.job();
        WaitingLine.Place owner = requireNonNull(draft.place(booking.job().id()));
        return owner.whenUrgent().bandWithDeadline() >= job.priority()
                && (job.queue().equals(owner.job().queue())
                        || draft.held(job.queue())
                                > draft.pool().queue(job.queue()).guaranteedGpus());
    }

    private static RoomForecast roomAfter(List<Run> runs, Function<Run, Change> change, Draft draft) {
        PoolState trial = draft.pool().copy(draft::now, 0);
        runs.stream().map(change).forEach(trial::apply);
        // The block that a deadline has claimed would otherwise count as taken from that very deadline.
        List<Claim> others = draft.claims().values().stream()
                .filter(claim -> !requireNonNull(draft.place(claim.job())).hasOpenDeadline())
                .toList();
        trial.apply(new Change.Planned(others, List.of(), List.of()));
        return new RoomForecast(trial, draft.now(), List.of());
    }

    /** An urgent job has no booking, since it goes first anyway. It still needs its GPUs by its last likely start. */
    private static List<DeadlineBooking> bookings(Draft draft, FitCheck check) {
        Stream<DeadlineBooking> urgent = draft.pool().backlog().byArrival().stream()
                .filter(place -> place.isUrgent() && !place.job().isCpuOnly())
                .map(place -> {
                    DeadlinePlan plan = requireNonNull(place.deadline());
                    int width = Math.max(plan.width(), place.job().gpus().min());
                    Duration takes = Times.ofHours(place.job().hoursLeft(width, 0, WorkEstimate.MEDIAN));
                    return new DeadlineBooking(
                            place.job(), width, width, 0, plan.due().minus(takes), plan.due());
                });
        return Stream.concat(draft.pool().deadlines().bookings().stream(), urgent)
                .sorted(Comparator.comparing(DeadlineBooking::startBy))
                .filter(booking -> check.couldStart(booking.job()))
                .limit(SchedulerTuning.MAX_PLANNED_JOBS)
                .toList();
    }
}
