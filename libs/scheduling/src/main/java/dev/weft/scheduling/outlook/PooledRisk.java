package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.RoomForecast;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.reservations.FitCheck;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The chance that a queued job misses its deadline although it becomes urgent in time: that too few GPUs come back for
 * it and for the jobs that would still go first. A line-up cannot tell this, since in it no job ends early, while among
 * many running jobs some nearly always do.
 */
final class PooledRisk {
    /**
     * That jobs which have yet to arrive take the GPUs that come back early, as they may once its owner is over their
     * share. The job then waits as long as the line-up says. Chosen on replays.
     */
    private static final double CHANCE_OF_BEING_PASSED = 0.1;

    /** Bounds the work, since each deadline is compared with every waiting job. The earliest deadlines come first. */
    private static final int MAX_COMPARISONS = 4_000_000;

    /** The quantiles at which the job's run time is cut into slices. Most of the risk lies in the longest runs. */
    private static final double[] SLICE_ENDS = {
        0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.92, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 1
    };

    private static final double ONE_SECOND = 1 / Times.SECONDS_PER_HOUR;

    /** A waiting job, with its median run time on its fewest GPUs. */
    private record Waiting(WaitingLine.Place place, WaitingLine.Place urgent, int gpus, double hours) {
        static Waiting of(WaitingLine.Place place) {
            Job job = place.job();
            int width = job.gpus().min();
            return new Waiting(place, place.whenUrgent(), width, job.hoursLeft(width, 0, WorkEstimate.MEDIAN));
        }

        /** Its place when a job that is due at this time needs its GPUs. */
        WaitingLine.Place placeBeside(Instant due) {
            return place.hasOpenDeadline() && !dueOf(place).isAfter(due) ? urgent : place;
        }
    }

    /** A running job's GPUs, and the median of the hours until it gives them back. */
    private record Ending(int gpus, double hours) {}

    private final Instant now;
    private final Draft draft;
    private final FairShares shares;
    private final RoomForecast room;
    private final RoomForecast unclaimed;
    private final List<Waiting> waiting;
    private final Set<JobId> covered;

    private final List<Ending> endings;

    /** The pool must not change while the result is in use. */
    PooledRisk(PoolState pool, Instant now) {
        this.now = now;
        draft = new Draft(pool, now);
        var check = new FitCheck(draft);
        shares = check.shares();
        room = new RoomForecast(pool, now, List.of());
        unclaimed = RoomForecast.withoutClaims(pool, now);
        waiting = pool.backlog().byArrival().stream()
                .filter(place -> !place.job().isCpuOnly() && check.couldStart(place.job()))
                .map(Waiting::of)
                .toList();
        covered = waiting.stream()
                .map(Waiting::place)
                .filter(WaitingLine.Place::hasOpenDeadline)
                .sorted(Comparator.comparing(PooledRisk::dueOf))
                .limit(MAX_COMPARISONS / Math.max(1, waiting.size()))
                .map(place -> place.job().id())
                .collect(Collectors.toSet());
        endings = pool.inventory().runs().stream()
                .map(run -> new Ending(run.block().width(), run.hoursLeft(now, WorkEstimate.MEDIAN)))
                .toList();
    }

    private static Instant dueOf(WaitingLine.Place place) {
        return requireNonNull(place.deadline()).due();
    }

    /**
     * Lowers the risk that follows from a job's expected and latest start. It never raises it, since the pooled count
     * knows nothing of preemption or of shared GPUs.
     */
    synchronized double correct(double linedUp, WaitingLine.Place place, int width) {
        double pooled = Math.min(linedUp, of(place, width).orElse(linedUp));
        return pooled + CHANCE_OF_BEING_PASSED * (linedUp - pooled);
    }

    /** Empty for a job that may wait for more than GPUs: for other jobs to end, say, or for the memory that it has named. */
    private OptionalDouble of(WaitingLine.Place place, int width) {
        Job job = place.job();
        if (!covered.contains(job.id())
                || !place.hasOpenDeadline()
                || !job.needs().resources().equals(Resources.NONE)) {
            return OptionalDouble.empty();
        }
        WaitingLine.Place urgent = place.whenUrgent();
        // The forecast with claims counts their jobs already.
        List<Waiting> ahead = waiting.stream()
                .filter(other -> hasClaim(job) || !hasClaim(other.place().job()))
                .filter(other -> !other.place().job().id().equals(job.id())
                        && shares.compare(other.placeBeside(dueOf(place)), urgent) < 0)
                .toList();
        if (chanceOfNoRoom(job, width, ahead, ONE_SECOND) == 0) {
            return OptionalDouble.empty();
        }
        double left = Times.hours(now, requireNonNull(job.finishBy()));
        double tooLong = job.chanceOfOutlasting(width, 0, left, false);
        double noRoom = 0;
        double below = 0;
        for (double upTo : SLICE_ENDS) {
            double takes = job.hoursLeft(width, 0, (1 - tooLong) * (below + upTo) / 2);
            noRoom += (upTo - below) * chanceOfNoRoom(job, width, ahead, left - takes);
            below = upTo;
        }
        return OptionalDouble.of(tooLong + (1 - tooLong) * noRoom);
    }

    /** Short jobs that go first can use the same GPUs one after another, so each counts for its part of the time. */
    private double chanceOfNoRoom(Job job, int width, List<Waiting> ahead, double hours) {
        if (hours < ONE_SECOND) {
            return 1;
        }
        double span = Math.max(ONE_SECOND, hours - meanReturn(hours));
        double taken = 0;
        for (Waiting other : ahead) {
            taken += other.gpus() * Math.min(1, other.hours() / span);
        }
        return (hasClaim(job) ? unclaimed : room)
                .chanceOfNoRoom(new DeadlineBooking(
                        job,
                        width,
                        width + (int) Math.round(taken),
                        0,
                        now.plus(Times.ofHours(hours)),
                        requireNonNull(job.finishBy())));
    }

    private boolean hasClaim(Job job) {
        Claim claim = draft.claimOf(job);
        return claim != null && claim.block().width() > 0;
    }

    /** When, on average, the GPUs that come back within these hours do so. */
    private double meanReturn(double hours) {
        int gpus = 0;
        double sum = 0;
        for (Ending ending : endings) {
            if (ending.hours() <= hours) {
                gpus += ending.gpus();
                sum += ending.gpus() * ending.hours();
            }
        }
        return gpus == 0 ? hours / 2 : sum / gpus;
    }
}
