package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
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

    /**
     * @param safe the start up to which others may have longer limits. It is the same in every stage, or one extension
     *     after another could use up the job's margins.
     * @param last the start that leaves it an even chance. It counts on the runs that must end by then.
     */
    record Need(DeadlineBooking safe, DeadlineBooking last) {}

    /** The deadlines for which there is room if the runs have ended, and too likely none if they go on. */
    static List<Need> needing(List<Run> runs, Draft draft, FitCheck check) {
        List<Need> needs = draft.pool().deadlines().safeStarts().stream()
                .sorted(Comparator.comparing(DeadlineBooking::startBy))
                .filter(safe -> check.couldStart(safe.job()))
                .limit(SchedulerTuning.MAX_PLANNED_JOBS)
                .map(safe -> new Need(safe, lastStart(safe)))
                .toList();
        if (needs.isEmpty()) {
            return needs;
        }
        RoomForecast ended = roomAfter(runs, run -> new Change.JobLeft(run.job().id()), draft);
        RoomForecast goingOn =
                roomAfter(runs, run -> new Change.JobRevised(run.job().with(WorkEstimate.ENDLESS, null)), draft);
        return needs.stream()
                .filter(need -> Stream.of(need.safe(), need.last())
                        .anyMatch(start -> goingOn.chanceOfNoRoom(start)
                                > Math.max(SchedulerTuning.DEADLINE_ROOM_RISK, ended.chanceOfNoRoom(start))))
                .toList();
    }

    private static DeadlineBooking lastStart(DeadlineBooking safe) {
        Duration takes = Times.ofHours(safe.job().hoursLeft(safe.width(), 0, WorkEstimate.MEDIAN));
        return new DeadlineBooking(
                safe.job(), safe.width(), safe.gpus(), 0, safe.due().minus(takes), safe.due());
    }

    /**
     * As for a start, a deadline binds only a job that its own would go before if both were waiting, and wins nothing from
     * another queue's guarantee. A spot job that it could stop need not be bound.
     */
    static boolean binds(Need need, Run run, Draft draft, FitCheck check) {
        Job job = run.job();
        WaitingLine.Place owner =
                requireNonNull(draft.place(need.safe().job().id())).whenUrgent();
        FairShares shares = check.newShares();
        shares.assumeWaiting(job.owner());
        boolean couldStopIt = job.preemptionClass().isSpot()
                && owner.job().preemptionClass() == PreemptionClass.ON_DEMAND
                && shares.isUrgentWithinShare(owner)
                && draft.pool().queue(owner.job().queue()).maxPriority() > run.band();
        return !couldStopIt
                && shares.compare(owner, WaitingLine.Place.unqueued(job)) < 0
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
}
