package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.claims.Claims;
import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.Turns;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.Verdict;
import dev.weft.scheduling.spot.Preemption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Acts on the plan's present. The jobs that it has no firm word on take their turns, and start if they fit. */
final class Starts {
    private static final int MOST_ROUNDS = 4;

    private final Draft draft;
    private final FitCheck check;
    private final Preemption preemption;
    private final Claims claims;

    /** The claimants that have had their turn. */
    private final Set<JobId> tried = new HashSet<>();

    private Planning planning = Planning.NONE;
    private int rounds;

    Starts(Draft draft, FitCheck check, Preemption preemption) {
        this.draft = draft;
        this.check = check;
        this.preemption = preemption;
        claims = new Claims(draft, check);
    }

    /** Starts each job whose promised block has been cleared, or that need not wait for it after all. */
    void keepPromises() {
        for (Promise promise : List.copyOf(draft.promises().values())) {
            if (draft.pool().inventory().run(promise.job()) == null
                    && draft.pool().held().get(promise.job()) == null) {
                Job job = draft.job(promise.job());
                if (!check.isStillInTime(job, promise)) {
                    draft.revoke(promise);
                    continue;
                } else if (!check.caps().isClear(job, promise.block().width())) {
                    if (check.caps().awaited(job).isEmpty()) {
                        draft.revoke(promise);
                    }
                    continue;
                }
                (draft.runsOn(promise.block()).isEmpty()
                                ? Optional.of(promise.block())
                                : check.placeAmong(
                                        check.placement().withCoresAndMemory(job.needs(), draft.free()),
                                        job,
                                        promise.width(),
                                        Block.NONE))
                        .filter(block -> block.width() <= promise.block().width())
                        .ifPresent(block -> start(job, new Verdict.Fit(block, promise.width())));
            }
        }
    }

    /**
     * The jobs take their turns again if a claim or a service has let go of GPUs meanwhile, or if a start that the plan has for now
     * could not be made. What the plan built on that start is then void.
     */
    void inTurn(Planning planned) {
        planning = planned;
        claims.renew();
        for (boolean again = true; again; ) {
            int released = draft.released();
            tried.clear();
            giveTurns();
            for (Claim claim : List.copyOf(draft.claims().values())) {
                if (!draft.isDeferred(claim.job()) && draft.pool().held().get(claim.job()) == null) {
                    preemption.makeRoom(requireNonNull(draft.place(claim.job())));
                }
            }
            boolean failed =
                    draft.plan().values().stream().anyMatch(start -> !start.at().isAfter(draft.now()))
                            && draft.plan().values().stream().anyMatch(PlannedStart::firm);
            if (failed) {
                planning = Planning.NONE;
                draft.follow(List.of());
            }
            claims.renew();
            again = failed
                    || (draft.freeCount() > 0
                            && (draft.released() > released || aReplicaFits() || check.renewPlaces())
                            && ++rounds < MOST_ROUNDS);
        }
    }

    /** One that gave way to a guarantee may start once that has been met in some other way. */
    private boolean aReplicaFits() {
        return check.nextReplicas().anyMatch(replica -> check.check(replica) instanceof Verdict.Fit);
    }

    private void giveTurns() {
        List<Line.Place> putOff = new ArrayList<>();
        var turns = new Turns(draft, check.shares());
        boolean replicas = false;
        for (Line.Place place = turns.next(); place != null; place = turns.next()) {
            if (replicas && place.job().tenure() != Tenure.REPLICA) {
                check.renewPlaces();
            }
            replicas = place.job().tenure() == Tenure.REPLICA;
            PlannedStart planned = draft.plan().get(place.job().id());
            if (draft.isDeferred(place.job().id())) {
                continue;
            } else if (draft.pool().isFailing(place.job())
                    || (planning.reordered()
                            && planned != null
                            && planned.at().isAfter(draft.now())
                            && !Planning.isOwedNow(place.job(), draft))) {
                putOff.add(place);
                continue;
            }
            startClaimantsBefore(place.job());
            Verdict verdict = draft.isWaiting(place.job().id()) ? tryToStart(place) : null;
            if (verdict instanceof Verdict.Obstacle obstacle && !preemption.makeRoom(place)) {
                if (mayAShorterOneStart(place.job(), obstacle)) {
                    turns.skipTwins();
                } else {
                    turns.skipLine();
                }
            }
        }
        putOff.stream()
                .filter(place -> draft.isWaiting(place.job().id()) && tryToStart(place) instanceof Verdict.Obstacle)
                .forEach(preemption::makeRoom);
    }

    /** A claimant has its turn before any job that its claim binds. */
    private void startClaimantsBefore(Job job) {
        for (Claim claim : job.tenure() == Tenure.REPLICA
                ? List.<Claim>of()
                : List.copyOf(draft.claims().values())) {
            Line.Place claimant = draft.pool().backlog().place(claim.job());
            if (claimant != null
                    && draft.isWaiting(claim.job())
                    && !draft.isDeferred(claim.job())
                    && !tried.contains(claim.job())
                    && check.binds(claim, job)) {
                tried.add(claim.job());
                tryToStart(claimant);
            }
        }
    }

    /** Whether it is a reservation that holds the job back, also from GPUs that spot jobs could leave. */
    private boolean mayAShorterOneStart(Job job, Verdict.Obstacle obstacle) {
        int width = job.gpus().min();
        return switch (obstacle.kind()) {
            case QUEUE_CAP, USER_CAP -> check.caps().room(job) >= width;
            case HOSTS_FULL ->
                draft.pool().inventory().hasSpotRuns()
                        && (check.byCounts(job, width, width).isPresent()
                                || check.openTo(job, width, draft.working()).count()
                                        < draft.working().count());
            default -> true;
        };
    }

    /** At its planned width and on its planned GPUs, if it can. */
    private Verdict tryToStart(Line.Place place) {
        Job job = place.job();
        PlannedStart planned = draft.plan().get(job.id());
        int widest = planned == null || planned.width() == 0 ? job.gpus().max() : planned.width();
        Verdict verdict = check.check(job, widest, plannedGpus(job, planned));
        if (verdict instanceof Verdict.Obstacle && widest < job.gpus().max()) {
            verdict = check.check(job);
        }
        if (verdict instanceof Verdict.Fit fit) {
            boolean claimed = draft.claims().values().stream()
                    .anyMatch(claim -> claim.job().equals(job.id()));
            start(job, fit);
            if (claimed) {
                claims.renew();
            }
        }
        return verdict;
    }

    /** A plan that only follows the order on wide estimates packs worse than the scores do. */
    private Block plannedGpus(Job job, @Nullable PlannedStart planned) {
        if (job.tenure() == Tenure.REPLICA) {
            return planning.replicas().getOrDefault(job.owner().user(), Block.NONE);
        }
        boolean binding =
                planned != null && !planned.at().isAfter(draft.now()) && (planned.firm() || planning.reordered());
        return planned != null && binding ? planned.block() : Block.NONE;
    }

    /** A held job whose wait is over is promised its block, and starts there when it is released. */
    private void start(Job job, Verdict.Fit fit) {
        check.noteBorrowing(job, fit.block());
        if (draft.pool().held().get(job.id()) == null) {
            draft.start(job, fit.block(), fit.width());
        } else {
            draft.promise(new Promise(job.id(), fit.block(), fit.width()));
        }
    }
}
