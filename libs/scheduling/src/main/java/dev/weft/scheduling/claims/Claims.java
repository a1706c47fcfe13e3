package dev.weft.scheduling.claims;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.FitResult;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps wide jobs from starving, as a backfill reservation does in Slurm. In each queue, the senior job that needs more
 * than one GPU (the oldest in the highest priority band) gets a {@link Claim} on a block while it cannot start.
 */
public final class Claims {
    private final Draft draft;
    private final FitCheck check;
    private final Set<JobId> blockChosenFor = new HashSet<>();
    private @Nullable GpuSet replicas;

    public Claims(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
    }

    /**
     * Brings every queue's claim up to date. No new claim is made for a job that fits now or has a firm start in the
     * plan, nor in a queue that has had more than its fair share.
     */
    public void renew() {
        replicas = null;
        Map<String, WaitingLine.Place> seniors = seniors();
        for (var claim : List.copyOf(draft.claims().entrySet())) {
            WaitingLine.Place senior = seniors.get(claim.getKey());
            if (senior == null || !senior.job().id().equals(claim.getValue().job())) {
                draft.claim(claim.getKey(), null);
            }
        }
        seniors.forEach((queue, senior) -> {
            Job job = senior.job();
            Claim claim = draft.claims().get(queue);
            PlannedStart planned = draft.plan().get(job.id());
            boolean wanted = claim != null
                    || (!check.shares().isOverShare(queue)
                            && (planned == null || !planned.firm())
                            && (isHeld(senior) || isBlocked(job)));
            // With no free GPU and no spot job to preempt, nothing can start, so the search for a better block is
            // skipped.
            boolean stays = claim != null
                    && draft.freeCount() == 0
                    && !draft.pool().inventory().hasSpotRuns();
            if (wanted
                    && !stays
                    && (blockChosenFor.add(job.id())
                            || (claim != null
                                    && !claimable(job, draft.working()).contains(claim.block())))) {
                draft.claim(queue, makeClaim(senior, claim));
            }
        });
    }

    /** A job that is refused only for another's deadline makes no claim, since a claim would let it pass. */
    private boolean isBlocked(Job job) {
        return check.check(job) instanceof FitResult.Obstacle obstacle && obstacle.kind() != FitResult.Kind.DEADLINE;
    }

    /**
     * The job that should hold each queue's claim. The present holder loses it only to a job of higher rank: otherwise
     * each older job that is preempted and queued again would take the GPUs that it has collected.
     */
    private Map<String, WaitingLine.Place> seniors() {
        Map<String, WaitingLine.Place> seniors = new TreeMap<>();
        Consumer<WaitingLine.Place> offer =
                place -> seniors.merge(place.job().queue(), place, (one, other) -> isSenior(one, other) ? one : other);
        Predicate<WaitingLine.Place> mightBeSenior = place -> !place.isYielding()
                && couldStarve(place.job())
                && isSenior(place, seniors.get(place.job().queue()));
        for (WaitingLine line : draft.pool().backlog().lines()) {
            if (mightBeSenior.test(line.bySeniority().iterator().next())) {
                line.bySeniority().stream()
                        .filter(place -> draft.isWaiting(place.job().id()))
                        .limit(SchedulerTuning.LOOKAHEAD_JOBS)
                        .filter(this::mayClaim)
                        .findFirst()
                        .ifPresent(offer);
            }
        }
        draft.pool().held().releasedSoon().values().stream()
                .filter(mightBeSenior)
                .filter(this::mayClaim)
                .forEach(offer);
        for (Claim claim : draft.claims().values()) {
            WaitingLine.Place claimant = requireNonNull(draft.place(claim.job()));
            seniors.computeIfPresent(
                    claimant.job().queue(),
                    (queue, senior) -> rank(claimant) == rank(senior) && mayClaim(claimant) ? claimant : senior);
        }
        return seniors;
    }

    private boolean isSenior(WaitingLine.Place one, WaitingLine.@Nullable Place other) {
        return other == null
                || (rank(one) != rank(other)
                        ? rank(one) > rank(other)
                        : check.shares().compareSeniority(one, other) < 0);
    }

    /**
     * Higher is more senior. Jobs rank by band, and within a band a queued job ranks above a held one. A job whose user
     * is at their cap ranks below all others.
     */
    private int rank(WaitingLine.Place place) {
        return 2 * check.shares().bandForClaims(place)
                - (isHeld(place) ? 1 : 0)
                + (draft.isAtUserCap(place.job()) ? Integer.MIN_VALUE : 0);
    }

    /**
     * Whether later jobs could keep taking what the job needs as it falls free. That is so if it needs several GPUs at
     * once, if fractions could keep the GPUs shared for ever, or if it lacks cores or memory beside a free GPU.
     */
    private boolean couldStarve(Job job) {
        return job.preemptionClass() != PreemptionClass.REPLICA
                && (job.needs().exclusive() || job.gpus().min() > 1 || draft.hasFractions() || lacksCoresOrMemory(job));
    }

    private boolean lacksCoresOrMemory(Job job) {
        return job.needs().reservesResources()
                && (draft.claimOf(job) != null
                        || check.placement()
                                        .withCoresAndMemory(job, draft.free())
                                        .count()
                                < check.placement()
                                        .onSuitableHosts(job.needs(), draft.free())
                                        .count());
    }

    private boolean isHeld(WaitingLine.Place place) {
        return draft.pool().backlog().place(place.job().id()) == null;
    }

    private boolean mayClaim(WaitingLine.Place place) {
        int width = check.minWidth(place.job());
        return width > 0
                && draft.blockFinder(place.job(), width)
                        .fullest(claimable(place.job(), draft.working()), host -> 0)
                        .filter(block -> block.width() == width
                                || (block.width() <= check.caps().roomWhenIdle(place.job())
                                        && check.refusalWhenIdle(place.job(), width, block.width())
                                                .isEmpty()))
                        .isPresent();
    }

    /**
     * Removes from {@code gpus} the hosts that cannot run the job, and the GPUs of replicas, which have no end to wait
     * for.
     */
    private GpuSet claimable(Job job, GpuSet gpus) {
        if (replicas == null) {
            replicas = new GpuSet(draft.sizes());
            for (Run run : draft.runsAndStarts().toList()) {
                replicas.add(
                        run.job().preemptionClass() == PreemptionClass.REPLICA && !draft.isStopping(run)
                                ? run.block()
                                : Block.NONE);
            }
        }
        return check.placement().onSuitableHosts(job.needs(), gpus.remove(replicas));
    }

    /** Leaves out the hosts whose CPU jobs the job would have to wait for too, unless no block is then left. */
    private GpuSet clearOfCpuJobs(Job job, int width, GpuSet open) {
        if (!draft.hasCpuJobs() || !job.needs().reservesResources()) {
            return open;
        }
        GpuSet clear = check.placement()
                .withCoresAndMemory(job, open.copy(), run -> !run.job().isCpuOnly());
        return draft.blockFinder(job, width).fits(clear) ? clear : open;
    }

    private Claim makeClaim(WaitingLine.Place place, @Nullable Claim earlier) {
        Job job = place.job();
        int width = check.minWidth(job);
        Set<JobId> borrowers = earlier == null
                ? Set.of()
                : earlier.borrowers().stream()
                        .filter(id -> draft.pool().inventory().run(id) != null
                                || draft.promises().containsKey(id))
                        .collect(Collectors.toSet());
        // Claims of different queues never overlap, so neither waits for GPUs that the other keeps.
        GpuSet unclaimed = claimable(job, draft.unpromised());
        draft.claims().values().stream()
                .filter(other -> !other.job().equals(job.id()))
                .forEach(other -> unclaimed.remove(other.block()));
        GpuSet open = clearOfCpuJobs(job, width, check.availableTo(job, width, unclaimed));
        Block block = check.caps().room(job) < width && !isHeld(place)
                ? Block.NONE
                : soonestFreeBlock(job, width, open).orElse(Block.NONE);
        if (earlier != null
                && block.width() > 0
                && earlier.block().width() > 0
                && open.contains(earlier.block())
                && !isBetter(block, earlier.block())) {
            block = earlier.block();
        }
        return new Claim(job.id(), block, bindsSameBandFrom(place, width, earlier), borrowers);
    }

    /**
     * The block among {@code open} that is likely to be free first. If the job must wait for certain runs anyway, the
     * block uses as many of their GPUs as it can, which leaves more of the free GPUs to other jobs meanwhile.
     */
    public Optional<Block> soonestFreeBlock(Job job, int width, GpuSet open) {
        BlockFinder packing = draft.blockFinder(job, width);
        return packing.cheapest(open, this::hoursUntilFree).map(first -> {
            var awaited = new GpuSet(draft.sizes());
            draft.runsOn(first).forEach(run -> awaited.add(run.block()));
            draft.awaitedBy(job.id()).forEach(run -> awaited.add(run.block()));
            GpuSet sure = draft.free().add(awaited.toBlock()).retain(open.toBlock());
            return packing.cheapest(sure, part -> -awaited.count(part)).orElse(first);
        });
    }

    /**
     * The median time until the last run on these GPUs ends, plus a penalty for each run's uncertainty. The penalty is
     * there because the maximum of several uncertain ends tends to be later than any one of their medians.
     */
    private double hoursUntilFree(Block.Part part) {
        double last = 0;
        double uncertainty = 0;
        for (Run run : draft.runsOn(part.host())) {
            if (run.block().overlaps(part)) {
                double hours = draft.hoursLeft(run);
                last = Math.max(last, hours);
                uncertainty += hours * Math.min(1, run.job().work().spread());
            }
        }
        return last + uncertainty;
    }

    /**
     * Whether to move a claim to {@code other}, which must be predicted to be free no later. Predictions are often
     * wrong, so a move that gives up free GPUs is made only if the claim then waits for the same multi-host jobs as
     * before.
     */
    private boolean isBetter(Block other, Block claimed) {
        GpuSet free = draft.free();
        ToDoubleFunction<Block> hours = block ->
                block.parts().stream().mapToDouble(this::hoursUntilFree).max().orElse(0);
        return hours.applyAsDouble(other) <= hours.applyAsDouble(claimed)
                && !other.equals(claimed)
                && (free.count(other) >= free.count(claimed)
                        || draft.runsOn(other).stream()
                                .allMatch(run -> run.block().overlaps(claimed)
                                        && run.block().parts().size() > 1));
    }

    /**
     * When the claim begins to hold back smaller jobs of its own band. After the queue's previous claimant has started
     * there is a cooldown, in proportion to how long that claim held them back. Without it, a backlog of wide jobs
     * would pass the claim from one to the next and starve the narrow jobs.
     */
    private Instant bindsSameBandFrom(WaitingLine.Place place, int width, @Nullable Claim earlier) {
        Instant now = draft.now();
        Instant since = earlier == null ? now : earlier.since();
        for (Claim last : earlier == null ? draft.pool().planned().claims() : List.<Claim>of()) {
            if (!last.keepsCores()
                    && draft.place(last.job()) != null
                    && draft.job(last.job()).queue().equals(place.job().queue())) {
                double heldBack = draft.isWaiting(last.job()) ? 0 : Times.hours(last.since(), now);
                since = last.since().isAfter(now)
                        ? last.since()
                        : now.plusSeconds(
                                (long) (heldBack * SchedulerTuning.CLAIM_COOLDOWN_FACTOR * Times.SECONDS_PER_HOUR));
            }
        }
        boolean overdue = Times.hours(place.job().waited(now)) >= draft.pool().ageingPeriodHours();
        return since.isAfter(now) && (overdue || draft.isVeryWide(width, 1)) ? now : since;
    }
}
