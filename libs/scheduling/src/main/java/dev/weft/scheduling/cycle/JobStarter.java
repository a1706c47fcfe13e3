package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.claims.Claims;
import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.order.JobOrder;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.FitResult;
import dev.weft.scheduling.spot.Preemption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts the jobs that can start now. It tries them in order, and skips those that the plan firmly defers. */
final class JobStarter {
    private static final int MAX_ROUNDS = 4;

    private final Draft draft;
    private final FitCheck check;
    private final Preemption preemption;
    private final Claims claims;

    /** The claimants that have been tried ahead of their turn in this round. */
    private final Set<JobId> tried = new HashSet<>();

    private CyclePlan cyclePlan = CyclePlan.NONE;
    private int rounds;

    /** How many jobs had been booked when the round first refused one for a deadline, whose job may start later in it. */
    private int bookedAtDeadlineRefusal;

    JobStarter(Draft draft, FitCheck check, Preemption preemption) {
        this.draft = draft;
        this.check = check;
        this.preemption = preemption;
        claims = new Claims(draft, check);
    }

    /** Starts each job whose promised block is now clear, or for which another block has fallen free meanwhile. */
    void startPromisedJobs() {
        for (Promise promise : List.copyOf(draft.promises().values())) {
            if (draft.pool().inventory().run(promise.job()) == null
                    && draft.pool().held().get(promise.job()) == null) {
                Job job = draft.job(promise.job());
                if (!check.isStillInTime(job, promise)) {
                    draft.revoke(promise);
                    continue;
                } else if (!check.caps().hasRoomNow(job, promise.block().width())) {
                    if (check.caps().awaitedRuns(job).isEmpty()) {
                        draft.revoke(promise);
                    }
                    continue;
                }
                HostRoom room = check.placement().room();
                boolean clear = draft.runsOn(promise.block()).isEmpty();
                if (clear && !room.crowded(job, promise.block()).isEmpty()) {
                    if (room.awaited(job, promise.block()).isEmpty()) {
                        draft.revoke(promise);
                    }
                    continue;
                }
                (clear
                                ? Optional.of(promise.block())
                                : check.placeAmong(
                                        check.placement().withCoresAndMemory(job, draft.free()),
                                        job,
                                        promise.width(),
                                        Block.NONE))
                        .filter(block -> block.width() <= promise.block().width())
                        .ifPresent(block -> start(job, new FitResult.Fit(block, promise.width())));
            }
        }
    }

    /**
     * Goes through the waiting jobs, and repeats that if a claim, a deadline or a service has released GPUs meanwhile. If a start
     * that was planned for now could not be made, the later firm starts may depend on it, so the plan is dropped and
     * the jobs are tried again without it.
     */
    void startWaitingJobs(CyclePlan planned) {
        cyclePlan = planned;
        claims.renew();
        for (boolean again = true; again; ) {
            int released = draft.claimReleases();
            int fractions = draft.fractionStarts();
            tried.clear();
            bookedAtDeadlineRefusal = Integer.MAX_VALUE;
            tryJobsInOrder();
            for (Claim claim : List.copyOf(draft.claims().values())) {
                if (!draft.isDeferred(claim.job()) && draft.pool().held().get(claim.job()) == null) {
                    preemption.makeRoom(requireNonNull(draft.place(claim.job())));
                }
            }
            boolean failed =
                    draft.plan().values().stream().anyMatch(start -> !start.at().isAfter(draft.now()))
                            && draft.plan().values().stream().anyMatch(PlannedStart::firm);
            if (failed) {
                cyclePlan = CyclePlan.NONE;
                draft.replacePlan(List.of());
            }
            claims.renew();
            again = failed
                    || ((draft.freeCount() > 0 || draft.hasFractions())
                            && (draft.claimReleases() > released
                                    || draft.fractionStarts() > fractions
                                    || draft.bookings().size() > bookedAtDeadlineRefusal
                                    || anyReplicaFits()
                                    || anyClaimantFitsOnASharedHost()
                                    || check.renewFixedBlocks())
                            && ++rounds < MAX_ROUNDS);
        }
    }

    /** A replica that was refused in favour of another queue's guarantee may fit once that guarantee has been met. */
    private boolean anyReplicaFits() {
        return check.nextReplicas().anyMatch(replica -> check.check(replica) instanceof FitResult.Fit);
    }

    /** Where hosts or GPUs are shared, a claim that has only moved can leave another claimant the room that it lacked. */
    private boolean anyClaimantFitsOnASharedHost() {
        return (draft.hasCpuJobs() || draft.hasFractions())
                && draft.claims().values().stream()
                        .map(Claim::job)
                        .filter(id -> draft.isWaiting(id)
                                && !draft.isDeferred(id)
                                && draft.pool().held().get(id) == null)
                        .anyMatch(id -> check.check(draft.job(id)) instanceof FitResult.Fit);
    }

    private void tryJobsInOrder() {
        List<WaitingLine.Place> postponed = new ArrayList<>();
        var order = new JobOrder(draft, check.shares());
        boolean replicas = false;
        for (WaitingLine.Place place = order.next(); place != null; place = order.next()) {
            if (replicas && place.job().preemptionClass() != PreemptionClass.REPLICA) {
                check.renewFixedBlocks();
            }
            replicas = place.job().preemptionClass() == PreemptionClass.REPLICA;
            PlannedStart planned = draft.plan().get(place.job().id());
            if (draft.isDeferred(place.job().id())) {
                continue;
            } else if (draft.pool().isFailing(place.job())
                    || (cyclePlan.reordered()
                            && planned != null
                            && planned.at().isAfter(draft.now())
                            && !CyclePlan.isPressedForTime(place)
                            && !CyclePlan.needsGuaranteeNow(place.job(), draft))) {
                postponed.add(place);
                continue;
            }
            startClaimantsBefore(place.job());
            FitResult verdict = draft.isWaiting(place.job().id()) ? tryToStart(place) : null;
            if (verdict instanceof FitResult.Obstacle obstacle && !makeRoom(place, obstacle)) {
                if (mayAShorterOneStart(place.job(), obstacle)) {
                    order.skipIdenticalJobs();
                } else {
                    order.skipLine();
                }
            }
        }
        for (WaitingLine.Place place : postponed) {
            if (draft.isWaiting(place.job().id()) && tryToStart(place) instanceof FitResult.Obstacle obstacle) {
                makeRoom(place, obstacle);
            }
        }
    }

    /** A job that yields stops no other, and neither does one that may not have the GPUs that are free already. */
    private boolean makeRoom(WaitingLine.Place place, FitResult.Obstacle obstacle) {
        return !place.isYielding() && obstacle.kind() != FitResult.Kind.DEADLINE && preemption.makeRoom(place);
    }

    /** Tries each claimant whose claim would hold {@code job} back, so that the claimant gets the GPUs first. */
    private void startClaimantsBefore(Job job) {
        for (Claim claim : job.preemptionClass() == PreemptionClass.REPLICA
                ? List.<Claim>of()
                : List.copyOf(draft.claims().values())) {
            WaitingLine.Place claimant = draft.pool().backlog().place(claim.job());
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

    /**
     * Whether a shorter job with the same request might start where this one cannot. That is so if the obstacle is a
     * reservation, since a job that ends in time may borrow reserved GPUs.
     */
    private boolean mayAShorterOneStart(Job job, FitResult.Obstacle obstacle) {
        int width = job.gpus().min();
        return switch (obstacle.kind()) {
            case QUEUE_CAP, USER_CAP -> check.caps().room(job) >= width;
            case HOSTS_FULL ->
                (!job.needs().resources().equals(Resources.NONE) && draft.freeCount() > 0)
                        || (draft.pool().inventory().hasSpotRuns()
                                && (check.refusalByCounts(job, width, width).isPresent()
                                        || check.availableTo(job, width, draft.working())
                                                        .count()
                                                < draft.working().count()));
            default -> true;
        };
    }

    /** Prefers the job's planned width and GPUs, and falls back on any that fit. */
    private FitResult tryToStart(WaitingLine.Place place) {
        Job job = place.job();
        PlannedStart planned = draft.plan().get(job.id());
        int widest = planned == null || planned.width() == 0 ? job.gpus().max() : planned.width();
        FitResult verdict = check.check(job, widest, plannedGpus(job, planned));
        if (verdict instanceof FitResult.Obstacle && widest < job.gpus().max()) {
            verdict = check.check(job);
        }
        if (verdict instanceof FitResult.Fit fit) {
            boolean claimed = draft.claims().values().stream()
                    .anyMatch(claim -> claim.job().equals(job.id()));
            start(job, fit);
            if (claimed) {
                claims.renew();
            }
        } else if (verdict instanceof FitResult.Obstacle obstacle && obstacle.kind() == FitResult.Kind.DEADLINE) {
            bookedAtDeadlineRefusal =
                    Math.min(bookedAtDeadlineRefusal, draft.bookings().size());
        }
        return verdict;
    }

    /**
     * The planned block, if the plan is firm or was found by search. A plan that only follows the order, on wide
     * estimates, packs worse than the placement scores do, so its blocks are ignored.
     */
    private Block plannedGpus(Job job, @Nullable PlannedStart planned) {
        if (job.preemptionClass() == PreemptionClass.REPLICA) {
            return cyclePlan.replicas().getOrDefault(job.owner().user(), Block.NONE);
        }
        boolean binding =
                planned != null && !planned.at().isAfter(draft.now()) && (planned.firm() || cyclePlan.reordered());
        return planned != null && binding ? planned.block() : Block.NONE;
    }

    /** A held job whose dependencies have ended cannot start until it is released, so it is promised the block. A held fraction is not, since that would take a whole GPU. */
    private void start(Job job, FitResult.Fit fit) {
        boolean held = draft.pool().held().get(job.id()) != null;
        if (held && job.isFraction()) {
            return;
        }
        check.recordBorrower(job, fit.block());
        if (job.isFraction() && !draft.runsOn(fit.block()).isEmpty()) {
            draft.join(job, fit.block());
        } else if (!held) {
            draft.start(job, fit.block(), fit.width());
        } else {
            draft.promise(new Promise(job.id(), fit.block(), fit.width()));
        }
    }
}
