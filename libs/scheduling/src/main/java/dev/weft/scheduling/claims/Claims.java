package dev.weft.scheduling.claims;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Packing;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.Verdict;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each queue's senior wide job, the oldest of the highest band, a claim while it is blocked. */
public final class Claims {
    private final Draft draft;
    private final FitCheck check;
    private final Set<JobId> aimed = new HashSet<>();
    private @Nullable GpuSet replicas;

    public Claims(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
    }

    /** A senior job that fits now, or that the plan is sure of, makes no claim. Nor does a queue that is over its share. */
    public void renew() {
        replicas = null;
        Map<String, Line.Place> seniors = seniors();
        for (var claim : List.copyOf(draft.claims().entrySet())) {
            Line.Place senior = seniors.get(claim.getKey());
            if (senior == null || !senior.job().id().equals(claim.getValue().job())) {
                draft.claim(claim.getKey(), null);
            }
        }
        seniors.forEach((queue, senior) -> {
            Job job = senior.job();
            Claim claim = draft.claims().get(queue);
            PlannedStart planned = draft.plan().get(job.id());
            boolean wanted = claim != null
                    || (!check.shares().isOver(queue)
                            && (planned == null || !planned.firm())
                            && (isHeld(senior) || check.check(job) instanceof Verdict.Obstacle));
            // While nothing can start, a claim need not move.
            boolean stays = claim != null
                    && draft.freeCount() == 0
                    && !draft.pool().inventory().hasSpotRuns();
            if (wanted
                    && !stays
                    && (aimed.add(job.id())
                            || (claim != null
                                    && !claimable(job, draft.working()).contains(claim.block())))) {
                draft.claim(queue, aim(senior, claim));
            }
        });
    }

    /** A claimant gives way only to a higher band, or it would lose what it has collected to each older job that is stopped. */
    private Map<String, Line.Place> seniors() {
        Map<String, Line.Place> seniors = new TreeMap<>();
        Consumer<Line.Place> offer =
                place -> seniors.merge(place.job().queue(), place, (one, other) -> isSenior(one, other) ? one : other);
        Predicate<Line.Place> mightWin = place ->
                isWide(place.job()) && isSenior(place, seniors.get(place.job().queue()));
        for (Line line : draft.pool().backlog().lines()) {
            if (mightWin.test(line.bySeniority().iterator().next())) {
                line.bySeniority().stream()
                        .filter(place -> draft.isWaiting(place.job().id()))
                        .limit(draft.policy().lookahead())
                        .filter(this::mayClaim)
                        .findFirst()
                        .ifPresent(offer);
            }
        }
        draft.pool().held().coming().values().stream()
                .filter(mightWin)
                .filter(this::mayClaim)
                .forEach(offer);
        for (Claim claim : draft.claims().values()) {
            Line.Place claimant = requireNonNull(draft.place(claim.job()));
            seniors.computeIfPresent(
                    claimant.job().queue(),
                    (queue, senior) -> rank(claimant) == rank(senior) && mayClaim(claimant) ? claimant : senior);
        }
        return seniors;
    }

    private boolean isSenior(Line.Place one, Line.@Nullable Place other) {
        return other == null
                || (rank(one) != rank(other) ? rank(one) > rank(other) : Line.BY_SENIORITY.compare(one, other) < 0);
    }

    /** By band, and within one a queued job before a held one. A job at its user's cap has the claim only if no other wants it. */
    private int rank(Line.Place place) {
        return 2 * place.band() - (isHeld(place) ? 1 : 0) + (draft.isAtUserCap(place.job()) ? Integer.MIN_VALUE : 0);
    }

    /** Whether the job may have to collect GPUs, because a single free one is not enough. */
    private static boolean isWide(Job job) {
        return job.tenure() != Tenure.REPLICA
                && (job.needs().exclusive() || job.gpus().min() > 1);
    }

    private boolean isHeld(Line.Place place) {
        return draft.pool().backlog().place(place.job().id()) == null;
    }

    private boolean mayClaim(Line.Place place) {
        int width = check.leastWidth(place.job());
        return width > 0
                && draft.packing(place.job(), width)
                        .fullest(claimable(place.job(), draft.working()), host -> 0)
                        .filter(block -> block.width() == width
                                || (block.width() <= check.caps().roomWhenIdle(place.job())
                                        && check.evenWhenIdle(place.job(), width, block.width())
                                                .isEmpty()))
                        .isPresent();
    }

    /** A replica has no end to wait for. */
    private GpuSet claimable(Job job, GpuSet gpus) {
        if (replicas == null) {
            replicas = new GpuSet(draft.sizes());
            for (Run run : Stream.concat(draft.pool().inventory().runs().stream(), draft.started().stream())
                    .toList()) {
                replicas.add(run.job().tenure() == Tenure.REPLICA && !draft.isStopping(run) ? run.block() : Block.NONE);
            }
        }
        return check.placement().onSuitableHosts(job.needs(), gpus.remove(replicas));
    }

    private Claim aim(Line.Place place, @Nullable Claim earlier) {
        Job job = place.job();
        int width = check.leastWidth(job);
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
        GpuSet open = check.openTo(job, width, unclaimed);
        Block block = check.caps().room(job) < width && !isHeld(place)
                ? Block.NONE
                : soonest(job, width, open).orElse(Block.NONE);
        if (earlier != null
                && block.width() > 0
                && earlier.block().width() > 0
                && open.contains(earlier.block())
                && !isBetter(block, earlier.block())) {
            block = earlier.block();
        }
        return new Claim(job.id(), block, since(place, width, earlier), borrowers);
    }

    /** The block that is likely to be free first. It takes all it can of the jobs that it must wait for anyway, which leaves most open meanwhile. */
    public Optional<Block> soonest(Job job, int width, GpuSet open) {
        Packing packing = draft.packing(job, width);
        return packing.cheapest(open, this::hoursUntilFree).map(first -> {
            var awaited = new GpuSet(draft.sizes());
            draft.runsOn(first).forEach(run -> awaited.add(run.block()));
            draft.awaitedBy(job.id()).forEach(run -> awaited.add(run.block()));
            GpuSet sure = draft.free().add(awaited.toBlock()).retain(open.toBlock());
            return packing.cheapest(sure, part -> -awaited.count(part)).orElse(first);
        });
    }

    /** The last of several uncertain ends comes later than any one of them is likely to, so each adds to it by its spread. */
    private double hoursUntilFree(Block.Part part) {
        double last = 0;
        double doubt = 0;
        for (Run run : draft.runsOn(part.host())) {
            if (run.block().overlaps(part)) {
                double hours = draft.hoursLeft(run);
                last = Math.max(last, hours);
                doubt += hours * Math.min(1, run.job().work().spread());
            }
        }
        return last + doubt;
    }

    /** Predictions are often wrong, so a claim moves to where it has more GPUs to wait for only if it waits for the same jobs there. */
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
     * When a claimant starts, the smaller jobs of its band get a rest from the next claim. Without it, a backlog of wide
     * jobs would pass the claim along, and hold the narrow ones back for good.
     */
    private Instant since(Line.Place place, int width, @Nullable Claim earlier) {
        Instant now = draft.now();
        Instant since = earlier == null ? now : earlier.since();
        for (Claim last : earlier == null ? draft.pool().planned().claims() : List.<Claim>of()) {
            if (draft.place(last.job()) != null
                    && draft.job(last.job()).queue().equals(place.job().queue())) {
                double heldBack = draft.isWaiting(last.job()) ? 0 : Times.hours(last.since(), now);
                since = last.since().isAfter(now)
                        ? last.since()
                        : now.plusSeconds((long) (heldBack * draft.policy().rest() * Times.SECONDS_PER_HOUR));
            }
        }
        boolean overdue = Times.hours(place.job().waited(now)) >= draft.pool().patienceHours();
        return since.isAfter(now) && (overdue || draft.isVast(width, 1)) ? now : since;
    }
}
