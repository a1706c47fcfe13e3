package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.FitResult;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Explains to users why their jobs wait, using the same {@link FitCheck} that holds them back. An instance is valid
 * until the pool next changes.
 */
public final class WaitReasons {
    /**
     * The advised time limit is this share of the time available, so that it still fits when the job is resubmitted.
     */
    private static final double ADVISED_SHARE = 0.95;

    private final Draft draft;
    private final FitCheck check;
    private final NoBlockReasons noBlock;
    private final Map<String, String> nextUserByQueue = new HashMap<>();

    public WaitReasons(PoolState pool) {
        draft = new Draft(pool, pool.advance());
        check = new FitCheck(draft);
        noBlock = new NoBlockReasons(draft, check);
    }

    /** Empty if the job can start now. */
    public Optional<FitResult.Obstacle> of(Job job) {
        Promise promise = draft.promises().get(job.id());
        if (promise != null) {
            int gpus = promise.block().width();
            List<Run> runs =
                    draft.runsOn(promise.block()).isEmpty() && !check.caps().hasRoomNow(job, gpus)
                            ? check.caps().awaitedRuns(job)
                            : draft.runsOn(promise.block()).isEmpty()
                                    ? check.placement().room().awaited(job, promise.block())
                                    : draft.runsOn(promise.block());
            // Nothing is left to wait for if other work has taken its room under a cap. The next cycle revokes the
            // promise.
            return runs.isEmpty()
                    ? check.caps().refusal(job, 0)
                    : reason(
                            FitResult.Kind.MAKING_ROOM,
                            "%s %s held for it on %s, and it starts when %s %s stopped"
                                    .formatted(
                                            ReasonText.gpus(gpus),
                                            gpus == 1 ? "is" : "are",
                                            ReasonText.hosts(promise.block(), draft),
                                            ReasonText.jobs(runs),
                                            runs.size() == 1 ? "has" : "have"));
        }
        if (draft.pool().inventory().hosts().isEmpty()) {
            return reason(FitResult.Kind.NO_HOSTS, "the pool has no hosts yet");
        }
        if (job.isCpuOnly()) {
            return new ResourceReasons(draft, check.placement().room()).ofCpuJob(job);
        }
        if (!(check.check(job) instanceof FitResult.Obstacle refusal)) {
            return draft.isDeferred(job.id())
                    ? reason(
                            FitResult.Kind.PLANNED,
                            planned(requireNonNull(draft.plan().get(job.id()))))
                    : Optional.empty();
        }
        int[] widths = job.gpus().widths();
        int width = check.couldStart(job)
                ? check.minWidth(job)
                : check.placement()
                        .narrowest(job)
                        .orElse(IntStream.of(widths)
                                .filter(draft.sizes()::canHold)
                                .findFirst()
                                .orElse(widths[0]));
        FitResult.Obstacle found = noBlock.whyNeverFits(job, width)
                .or(() -> check.refusalWhenIdle(job, width)
                        .map(idle -> new FitResult.Obstacle(
                                idle.kind(), () -> "it does not fit even in an idle pool: " + idle.message())))
                .or(() -> refusal.kind() != FitResult.Kind.HOSTS_FULL
                        ? Optional.of(refusal)
                        : draft.pool().inventory().hasSpotRuns()
                                ? check.refusalByCounts(job, width, width)
                                : Optional.empty())
                .orElseGet(() -> noBlock.whyNoneIsFree(job, width));
        found = CheckpointReasons.explain(job.needs().checkpoint(), found);
        Resources named = job.needs().resources();
        String needs = "needs "
                + (job.isFraction()
                        ? ReasonText.decimal(job.needs().gpuFraction()) + " of a GPU"
                        : ReasonText.gpus(width))
                + (named.equals(Resources.NONE) ? "" : " with " + ReasonText.resources(named, named))
                + (job.needs().exclusive() ? " and the whole host" : "");
        return withDeadline(
                job,
                found.kind(),
                needs + (isWidenedByDeadline(job) ? " to finish in time" : "") + "; " + found.message()
                        + advice(job, found.kind()) + nextUserClause(job, found.kind()));
    }

    private boolean isWidenedByDeadline(Job job) {
        WaitingLine.Place place = draft.place(job.id());
        return place != null
                && place.deadline() != null
                && place.deadline().width() > job.gpus().widths()[0];
    }

    /** Adds what the job's deadline does for its turn, unless it simply has its ordinary place. */
    private Optional<FitResult.Obstacle> withDeadline(Job job, FitResult.Kind kind, String message) {
        WaitingLine.Place place = draft.place(job.id());
        if (place == null || place.deadline() == null || !check.couldStart(job)) {
            return reason(kind, message);
        }
        DeadlineBooking booking = draft.pool().deadlines().bookingOf(job.id());
        if (place.isYielding() && booking != null) {
            return reason(
                    FitResult.Kind.YIELDING,
                    "its deadline leaves it time, so it lets other jobs go first for up to %s; it %s"
                            .formatted(ReasonText.time(Times.between(draft.now(), booking.startBy())), message));
        } else if (!place.hasOpenDeadline()) {
            return reason(kind, message + "; it can no longer meet its deadline, and waits its ordinary turn");
        } else if (place.isUrgent() && !check.shares().isUrgentWithinShare(place)) {
            String over = check.shares().isOverShare(job.queue())
                    ? "queue " + job.queue()
                    : "user " + job.owner().user();
            return reason(kind, message + "; its deadline does not put it ahead while " + over + " is over its share");
        }
        return reason(kind, message);
    }

    private static Optional<FitResult.Obstacle> reason(FitResult.Kind kind, String message) {
        return Optional.of(new FitResult.Obstacle(kind, () -> message));
    }

    private String planned(PlannedStart start) {
        return start.width() == 0
                ? "the plan has better use for the free GPUs"
                : "the plan starts it in %s on %s, which gets more done than a start now"
                        .formatted(
                                ReasonText.time(Times.between(draft.now(), start.at())),
                                ReasonText.gpus(start.width()));
    }

    /**
     * If the free GPUs are reserved, says how the job could borrow them: as a spot job, or with the longest time limit
     * that the check accepts whatever the job's estimate.
     */
    private String advice(Job job, FitResult.Kind kind) {
        if (job.preemptionClass() != PreemptionClass.ON_DEMAND
                || !check.hasFreeBlock(job, job.gpus().min())
                || check.caps().refusal(job, job.gpus().min()).isPresent()) {
            return "";
        }
        Optional<String> shortEnough = check.dueTimes(job)
                .mapToObj(hours -> ReasonText.rounded(Times.ofHours(hours * ADVISED_SHARE)))
                .filter(limit -> !limit.isZero())
                .distinct()
                .sorted(Comparator.reverseOrder())
                .filter(limit -> check.check(job.with(WorkEstimate.ENDLESS, limit)) instanceof FitResult.Fit)
                .findFirst()
                .map(limit -> "with a timeLimit of " + ReasonText.time(limit));
        // A deadline's GPUs are kept from spot jobs too, which its job might not be allowed to stop.
        return kind == FitResult.Kind.DEADLINE
                ? shortEnough
                        .map(limit -> "; a job " + limit + " could borrow them")
                        .orElse("")
                : "; a spot job could borrow them"
                        + shortEnough.map(limit -> ", or one " + limit).orElse("");
    }

    /** Names the user who goes next, if several users of the job's queue are waiting. */
    private String nextUserClause(Job job, FitResult.Kind kind) {
        if (kind != FitResult.Kind.QUEUE_CAP && kind != FitResult.Kind.HOSTS_FULL) {
            return "";
        }
        return nextUserByQueue.computeIfAbsent(job.queue(), queue -> {
            List<WaitingLine.Place> firsts = draft.pool().backlog().lines().stream()
                    .map(WaitingLine::first)
                    .filter(first -> first.job().queue().equals(queue)
                            && first.job().preemptionClass() != PreemptionClass.REPLICA
                            && check.couldStart(first.job()))
                    .filter(first -> !draft.isAtUserCap(first.job()))
                    .toList();
            return firsts.stream().map(first -> first.job().owner()).distinct().count() < 2
                    ? ""
                    : "; it is user %s's turn next"
                            .formatted(firsts.stream()
                                    .reduce((one, other) -> check.shares().compare(one, other) < 0 ? one : other)
                                    .orElseThrow()
                                    .job()
                                    .owner()
                                    .user());
        });
    }
}
