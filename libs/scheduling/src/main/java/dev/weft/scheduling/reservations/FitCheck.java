package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.draft.Placement;
import dev.weft.scheduling.draft.SharedGpus;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether a job may start now, and on which GPUs. It checks three things: the {@link Caps}; reservations of an
 * amount, which any GPUs can meet ({@link ReservedAmounts}, {@link DeadlineReservations}); and reservations of particular blocks. A refusal carries
 * the reason that the user reads.
 */
public final class FitCheck {
    private static final FitResult.Obstacle NO_BLOCK =
            new FitResult.Obstacle(FitResult.Kind.HOSTS_FULL, () -> "no block is free");

    private final Draft draft;
    private final Placement placement;
    private final FairShares shares;
    private final ReservedAmounts amounts;
    private List<Reservation> fixedBlocks;
    private final Block largeJobHosts;
    private final Caps caps;
    private final ReplicaLoans loans;
    private final DeadlineReservations deadlines;
    private final List<WaitingLine> replicaLines;

    /**
     * Caches that are valid while the draft is at {@code version}, so that a long line of similar jobs costs one
     * search.
     */
    private final Map<Needs, Integer> widestFree = new HashMap<>();

    private final Map<Claim, Reservation> claims = new LinkedHashMap<>();
    private final List<Reservation> blockReservations = new ArrayList<>();
    private int version = -1;

    public FitCheck(Draft draft) {
        this.draft = draft;
        placement = new Placement(draft, new HostRoom(draft, this::binds));
        amounts = new ReservedAmounts(draft);
        fixedBlocks = Reservations.ofFixedBlocks(draft);
        largeJobHosts = draft.pool().largeJobHosts() == 0 ? Block.NONE : Reservations.largeJobHosts(draft);
        caps = new Caps(draft, this);
        loans = new ReplicaLoans(draft, this::couldStart);
        deadlines = new DeadlineReservations(draft, this);
        replicaLines = draft.pool().backlog().lines().stream()
                .filter(line -> line.first().job().preemptionClass() == PreemptionClass.REPLICA)
                .toList();
        shares = newShares();
    }

    /** A new instance, to which the caller may charge starts that it only simulates. */
    public FairShares newShares() {
        return new FairShares(draft, this::couldStart);
    }

    /**
     * Tries the job's widths from {@code widest} down, and prefers the {@code planned} GPUs. Returns the first fit, or
     * else the reason why the narrowest width has none.
     */
    public FitResult check(Job job, int widest, Block planned) {
        FitResult verdict = NO_BLOCK;
        int[] widths = job.gpus().widths();
        int narrowest = placement.narrowest(job).orElse(widths[0]);
        for (int index = widths.length - 1; index >= 0 && !(verdict instanceof FitResult.Fit); index--) {
            if (widths[index] <= widest && widths[index] >= narrowest) {
                verdict = checkWidth(job, widths[index], planned);
            }
        }
        return verdict;
    }

    public FitResult check(Job job) {
        return check(job, job.gpus().max(), Block.NONE);
    }

    /** A fraction takes a GPU of its own only if it can share none. */
    private FitResult checkWidth(Job job, int width, Block planned) {
        FitResult shared = job.isFraction() ? checkSharedGpus(job) : NO_BLOCK;
        if (shared instanceof FitResult.Fit) {
            return shared;
        }
        FitResult own = checkFreeGpus(job, width, planned);
        return own.equals(NO_BLOCK) ? shared : own;
    }

    /** The fullest shared GPU that the job may join, or else why it may not join the last that has room. */
    private FitResult checkSharedGpus(Job job) {
        FitResult verdict = NO_BLOCK;
        GpuSet open = placement.withCoresAndMemory(job, draft.unpromised());
        if (!job.failedOn().isEmpty()
                && draft.free().remove(placement.failedOn(job)).count() > 0) {
            open.remove(placement.failedOn(job));
        }
        for (Block gpu : SharedGpus.withRoomFor(job, open, draft)) {
            Optional<FitResult.Obstacle> refusal = refusalToJoin(job, gpu);
            if (refusal.isEmpty()) {
                return new FitResult.Fit(gpu, 1);
            }
            verdict = refusal.get();
        }
        return verdict;
    }

    /** Joining takes no further GPU now, but it may keep this one from coming back to those who count on it. */
    private Optional<FitResult.Obstacle> refusalToJoin(Job job, Block gpu) {
        refresh();
        for (Reservation kept : blockReservations) {
            if (kept.block().overlaps(gpu) && kept.refuses(job, 1)) {
                return Optional.of(new FitResult.Obstacle(
                        kept.kind(), () -> "the GPU that it could share is kept for " + kept.purpose(draft)));
            }
        }
        List<Run> there = draft.runsOn(gpu);
        boolean besideReplica = there.stream().anyMatch(SharedGpus::isReplica);
        if (job.preemptionClass() == PreemptionClass.REPLICA) {
            return caps.refusal(job, 0).or(() -> loans.refusal(job, besideReplica ? 0 : 1));
        } else if (job.preemptionClass().isSpot() && besideReplica && !SharedGpus.isSpareOfService(gpu, draft)) {
            // Beside a replica, it could not be preempted for the next one.
            return Optional.of(NO_BLOCK);
        }
        return caps.refusal(job, SharedGpus.hasOnlyReplicas(there) && draft.isAtUserCap(job) ? 1 : 0)
                .or(() -> refusalByAmounts(job, 1, 1, gpu))
                .or(() -> deadlines.refusal(job, 1, gpu));
    }

    private FitResult checkFreeGpus(Job job, int width, Block planned) {
        Optional<FitResult.Obstacle> capped = caps.refusal(job, width);
        if (capped.isPresent() || !hasFreeBlock(job, width)) {
            return capped.orElse(NO_BLOCK);
        }
        Optional<FitResult.Obstacle> reserved = refusalByAmounts(job, width, width);
        if (reserved.isPresent()) {
            return reserved.get();
        }
        GpuSet free = placement.withCoresAndMemory(job, draft.free());
        Block block = placeAmong(free, job, width, planned).orElse(null);
        if (block == null) {
            return refusalByBlocks(job, width, free);
        }
        Optional<FitResult.Obstacle> whole =
                block.width() == width ? Optional.empty() : refusalByCounts(job, width, block.width());
        Optional<FitResult.Obstacle> refusal = whole.or(() -> deadlines.refusal(job, width, block));
        return refusal.isPresent() ? refusal.get() : new FitResult.Fit(block, width);
    }

    /** Whether the free GPUs contain a block for the job, ignoring reservations. */
    public boolean hasFreeBlock(Job job, int width) {
        refresh();
        if (placement.room().matters(job) && width <= draft.freeCount()) {
            // Cores and memory are kept from some jobs and not from others, so the answer cannot be shared.
            return draft.blockFinder(job, width).fits(placement.withCoresAndMemory(job, draft.free()));
        }
        return width <= draft.freeCount()
                && width
                        <= widestFree.computeIfAbsent(job.needs(), needs -> {
                            GpuSet free = placement.onSuitableHosts(needs, draft.free());
                            return IntStream.of(needs.gpus().widths())
                                    .filter(any -> draft.blockFinder(job, any).fits(free))
                                    .max()
                                    .orElse(0);
                        });
    }

    /**
     * The best block for the job among {@code gpus}. In order of preference: the planned GPUs, unreserved GPUs,
     * reserved GPUs that it may borrow, and last the hosts where it has failed.
     */
    public Optional<Block> placeAmong(GpuSet gpus, Job job, int width, Block planned) {
        GpuSet failed = placement.failedOn(job);
        Function<GpuSet, Optional<Block>> best = among -> placement.best(job, width, among, largeJobHosts);
        GpuSet open = availableTo(job, width, gpus);
        GpuSet unreserved = unreserved(job, width, open).remove(failed);
        return (planned.width() == 0
                        ? Optional.<Block>empty()
                        : best.apply(open.copy().remove(failed).retain(planned)))
                .or(() -> best.apply(unreserved))
                .or(() -> open.count() == unreserved.count()
                        ? Optional.empty()
                        : best.apply(open.copy().remove(failed)).or(() -> best.apply(open)));
    }

    /** A copy of {@code gpus} without the reserved blocks that apply to the job. */
    public GpuSet unreserved(Job job, int width, GpuSet gpus) {
        return without(gpus, kept -> kept.acceptedRisk().from(job, width) < Reservation.NOT_BINDING);
    }

    /** A copy of {@code gpus} without the reserved blocks that the job may not borrow. */
    public GpuSet availableTo(Job job, int width, GpuSet gpus) {
        return without(gpus, kept -> kept.refuses(job, width));
    }

    private GpuSet without(GpuSet gpus, Predicate<Reservation> test) {
        refresh();
        GpuSet left = gpus.copy();
        for (Reservation kept : blockReservations) {
            if (left.count(kept.block()) > 0 && test.test(kept)) {
                left.remove(kept.block());
            }
        }
        return left;
    }

    private FitResult.Obstacle refusalByBlocks(Job job, int width, GpuSet free) {
        GpuSet left = free.copy();
        for (Reservation kept : blockReservations) {
            if (kept.refuses(job, width) && !draft.blockFinder(job, width).fits(left.remove(kept.block()))) {
                int count = free.count(kept.block());
                return new FitResult.Obstacle(
                        kept.kind(),
                        () -> "%d of the %d free %s kept for %s"
                                .formatted(count, free.count(), count == 1 ? "is" : "are", kept.purpose(draft)));
            }
        }
        return NO_BLOCK;
    }

    /**
     * Why the caps or the reserved amounts keep the job from taking {@code gpus} GPUs, if they do. Its run time is that
     * at {@code width}, which is less than {@code gpus} only for an exclusive job.
     */
    public Optional<FitResult.Obstacle> refusalByCounts(Job job, int width, int gpus) {
        return caps.refusal(job, gpus).or(() -> refusalByAmounts(job, width, gpus));
    }

    /** The first waiting replica of each line. */
    public Stream<Job> nextReplicas() {
        return replicaLines.stream()
                .flatMap(line -> line.bySeniority().stream()
                        .map(WaitingLine.Place::job)
                        .filter(replica -> draft.isWaiting(replica.id()))
                        .limit(1));
    }

    /**
     * Why the amounts reserved for services and guarantees keep the job from taking {@code gpus} GPUs, if they do. GPUs
     * that are claimed ahead of the job count as taken. Between two claimants only the senior's GPUs do, or each
     * could wait for the other for ever.
     */
    public Optional<FitResult.Obstacle> refusalByAmounts(Job job, int width, int gpus) {
        return refusalByAmounts(job, width, gpus, Block.NONE);
    }

    private Optional<FitResult.Obstacle> refusalByAmounts(Job job, int width, int gpus, Block joined) {
        if (job.preemptionClass() == PreemptionClass.REPLICA) {
            return loans.refusal(job, gpus);
        } else if (job.preemptionClass() != PreemptionClass.ON_DEMAND || amounts.isEmpty()) {
            return Optional.empty();
        }
        refresh();
        Map<Job, Integer> claimed = new LinkedHashMap<>();
        for (var claim : claims.entrySet()) {
            WaitingLine.Place claimant =
                    requireNonNull(draft.place(claim.getKey().job()));
            boolean senior = claims.keySet().stream().anyMatch(own -> own.job().equals(job.id()))
                    && WaitingLine.BY_SENIORITY.compare(requireNonNull(draft.place(job.id())), claimant) < 0;
            if (claimant.job().preemptionClass() == PreemptionClass.ON_DEMAND
                    && !senior
                    && claim.getValue().refuses(job, width)) {
                claimed.put(
                        claimant.job(),
                        draft.beyondAwaited(
                                claimant.job(), claim.getKey().block().width()));
            }
        }
        return amounts.refusal(job, width, gpus, joined, claimed, draft.isGuaranteed(job, gpus - joined.width()));
    }

    /**
     * Whether a job that was promised a block because of its time limit would still end before a drain or a strict
     * reservation. Clearing the block may have taken too long.
     */
    public boolean isStillInTime(Job job, Promise promise) {
        if (job.preemptionClass() != PreemptionClass.ON_DEMAND || job.timeLimit() == null) {
            return true;
        }
        boolean guaranteed =
                draft.held(job.queue()) <= draft.pool().queue(job.queue()).guaranteedGpus();
        return fixedBlocks.stream()
                        .noneMatch(kept -> kept.acceptedRisk().from(job, promise.width()) == 0
                                && kept.block().overlaps(promise.block())
                                && kept.refuses(job, promise.width()))
                && (amounts.isEmpty()
                        || amounts.refusal(job, promise.width(), 0, Block.NONE, Map.of(), guaranteed)
                                .isEmpty());
    }

    /**
     * Why the job is too long and too wide to fit beside the services and guarantees even in an idle pool, if it is.
     */
    public Optional<FitResult.Obstacle> refusalWhenIdle(Job job, int width) {
        return refusalWhenIdle(job, width, placement.minGpusHeld(job, width));
    }

    public Optional<FitResult.Obstacle> refusalWhenIdle(Job job, int width, int gpus) {
        if (job.preemptionClass() != PreemptionClass.ON_DEMAND || amounts.isEmpty()) {
            return Optional.empty();
        }
        return amounts.refusalWhenIdle(job, width, gpus);
    }

    /** Whether the job could start once the running jobs have ended. */
    public boolean couldStart(Job job) {
        return minWidth(job) > 0;
    }

    /**
     * The narrowest width at which the job could start in an idle pool, or 0 if there is none. It can be above the
     * job's minimum, since a wider run is shorter and may end before a service's peak.
     */
    public int minWidth(Job job) {
        int cap = caps.roomWhenIdle(job);
        int narrowest = placement.narrowest(job).orElse(Integer.MAX_VALUE);
        for (int width : job.gpus().widths()) {
            if (width >= narrowest
                    && placement.minGpusHeld(job, width) <= cap
                    && draft.sizes().canHold(width)
                    && refusalWhenIdle(job, width).isEmpty()) {
                return width;
            }
        }
        return 0;
    }

    /** The times at which reservations fall due, in hours from now. */
    public DoubleStream dueTimes(Job job) {
        refresh();
        return DoubleStream.concat(
                DoubleStream.concat(amounts.dueHours(job), deadlines.dueHours()),
                blockReservations.stream().mapToDouble(Reservation::hours));
    }

    public boolean binds(Claim claim, Job job) {
        return Reservations.binds(claim, job, job.gpus().min(), draft, shares);
    }

    public double hoursUntilFree(Claim claim) {
        return Reservations.hoursUntilFree(claim, draft);
    }

    /**
     * Chooses the blocks for future replicas again, since they depend on where other work has started. Returns whether
     * any has moved.
     */
    public boolean renewFixedBlocks() {
        List<Block> before = fixedBlocks.stream().map(Reservation::block).toList();
        fixedBlocks = Reservations.ofFixedBlocks(draft);
        version = -1;
        return !fixedBlocks.stream().map(Reservation::block).toList().equals(before);
    }

    /** Records the job as a borrower of each claim whose GPUs it takes. */
    public void recordBorrower(Job job, Block block) {
        for (var claim : List.copyOf(draft.claims().entrySet())) {
            if (claim.getValue().block().overlaps(block) && binds(claim.getValue(), job)) {
                draft.claim(claim.getKey(), claim.getValue().lentTo(job.id()));
            }
        }
    }

    /**
     * Rebuilds the caches if the draft has changed. A claimant's firm planned start is reserved instead of its claim.
     */
    private void refresh() {
        if (version != draft.version()) {
            version = draft.version();
            widestFree.clear();
            claims.clear();
            blockReservations.clear();
            for (Claim claim : draft.claims().values()) {
                PlannedStart start = draft.plan().get(claim.job());
                if (start == null || !start.firm()) {
                    blockReservations.add(claims.computeIfAbsent(claim, key -> Reservations.of(claim, draft, shares)));
                }
            }
            blockReservations.addAll(fixedBlocks);
            draft.plan().values().stream()
                    .filter(start -> draft.isDeferred(start.job()))
                    .forEach(start -> blockReservations.add(Reservations.of(start, draft)));
        }
    }

    List<Reservation> blocksBesideClaims() {
        refresh();
        return blockReservations.stream()
                .filter(kept -> !claims.containsValue(kept))
                .toList();
    }

    public Caps caps() {
        return caps;
    }

    public ReplicaLoans loans() {
        return loans;
    }

    public Placement placement() {
        return placement;
    }

    public FairShares shares() {
        return shares;
    }

    public Block largeJobHosts() {
        return largeJobHosts;
    }
}
