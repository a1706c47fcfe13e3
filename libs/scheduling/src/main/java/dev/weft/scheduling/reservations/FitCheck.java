package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.Placement;
import dev.weft.scheduling.order.Shares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Tenure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The one check of whether a job may start now, and where: its caps, the reserved places, and the reserved amounts. */
public final class FitCheck {
    private static final Verdict.Obstacle NO_BLOCK =
            new Verdict.Obstacle(Verdict.Kind.HOSTS_FULL, () -> "no block is free");

    private final Draft draft;
    private final Placement placement;
    private final Shares shares;
    private final List<Reservation> amounts;
    private List<Reservation> fixedPlaces;
    private final Block setAside;
    private final Caps caps;
    private final ReplicaLoans loans;
    private final List<Line> replicaLines;

    /** By queue, the timelines that bind its jobs: with the running work on them, and as they would be in an idle pool. */
    private final Map<String, List<Timeline>> busy = new HashMap<>();

    private final Map<String, List<Timeline>> idle = new HashMap<>();

    /** What follows from the draft as it was at {@code version}. A long line of like jobs thus costs one search. */
    private final Map<Needs, Integer> widestFree = new HashMap<>();

    private final Map<Claim, Reservation> claims = new LinkedHashMap<>();
    private final List<Reservation> places = new ArrayList<>();
    private int version = -1;

    public FitCheck(Draft draft) {
        this.draft = draft;
        placement = new Placement(draft);
        amounts = Reservations.ofAmounts(draft);
        fixedPlaces = Reservations.ofFixedPlaces(draft);
        setAside = draft.pool().largeJobHosts() == 0 ? Block.NONE : Reservations.largeJobHosts(draft);
        caps = new Caps(draft, this::keptUnderCaps);
        loans = new ReplicaLoans(draft, this::couldStart);
        replicaLines = draft.pool().backlog().lines().stream()
                .filter(line -> line.first().job().tenure() == Tenure.REPLICA)
                .toList();
        shares = newShares();
    }

    /** Shares of the caller's own, to look ahead with. */
    public Shares newShares() {
        return new Shares(draft, this::couldStart);
    }

    /** A fit at the widest of the job's widths up to {@code widest}, on the {@code planned} GPUs if it can be, or else why the narrowest has none. */
    public Verdict check(Job job, int widest, Block planned) {
        Verdict verdict = NO_BLOCK;
        int[] widths = job.gpus().widths();
        int narrowest = placement.narrowest(job).orElse(widths[0]);
        for (int index = widths.length - 1; index >= 0 && !(verdict instanceof Verdict.Fit); index--) {
            if (widths[index] <= widest && widths[index] >= narrowest) {
                verdict = checkWidth(job, widths[index], planned);
            }
        }
        return verdict;
    }

    public Verdict check(Job job) {
        return check(job, job.gpus().max(), Block.NONE);
    }

    private Verdict checkWidth(Job job, int width, Block planned) {
        Optional<Verdict.Obstacle> capped = caps.refusal(job, width);
        Optional<Block> shared = job.needs().gpuFraction() < 1
                ? placement.besideFractions(
                        job, openTo(job, width, placement.withCoresAndMemory(job.needs(), draft.unpromised())))
                : Optional.empty();
        if (capped.isPresent() || (shared.isEmpty() && !hasFreeBlock(job, width))) {
            return capped.orElse(NO_BLOCK);
        }
        Optional<Verdict.Obstacle> reserved = byAmounts(job, width, width);
        if (reserved.isPresent()) {
            return reserved.get();
        }
        GpuSet free = placement.withCoresAndMemory(job.needs(), draft.free());
        Block block = shared.or(() -> placeAmong(free, job, width, planned)).orElse(null);
        if (block == null) {
            return byPlaces(job, width, free);
        }
        Optional<Verdict.Obstacle> whole =
                block.width() == width ? Optional.empty() : byCounts(job, width, block.width());
        return whole.isPresent() ? whole.get() : new Verdict.Fit(block, width);
    }

    /** Whether the free GPUs hold a block for the job, whoever they are kept for. */
    public boolean hasFreeBlock(Job job, int width) {
        refresh();
        return width <= draft.freeCount()
                && width
                        <= widestFree.computeIfAbsent(job.needs(), needs -> {
                            GpuSet free = placement.withCoresAndMemory(needs, draft.free());
                            return IntStream.of(needs.gpus().widths())
                                    .filter(any -> draft.packing(job, any).fits(free))
                                    .max()
                                    .orElse(0);
                        });
    }

    /** The best block for the job among these GPUs. It borrows, or returns to where it failed, only if it must. */
    public Optional<Block> placeAmong(GpuSet gpus, Job job, int width, Block planned) {
        GpuSet failed = placement.failedOn(job);
        Function<GpuSet, Optional<Block>> best = among -> placement.best(job, width, among, setAside);
        GpuSet open = openTo(job, width, gpus);
        GpuSet unkept = unkept(job, width, open).remove(failed);
        return (planned.width() == 0
                        ? Optional.<Block>empty()
                        : best.apply(open.copy().remove(failed).retain(planned)))
                .or(() -> best.apply(unkept))
                .or(() -> open.count() == unkept.count()
                        ? Optional.empty()
                        : best.apply(open.copy().remove(failed)).or(() -> best.apply(open)));
    }

    /** These GPUs, less those that the job would have to borrow. */
    public GpuSet unkept(Job job, int width, GpuSet gpus) {
        return without(gpus, kept -> kept.terms().risk(job, width) < Reservation.UNBOUND);
    }

    /** These GPUs, less those that the job would have to borrow and may not. */
    public GpuSet openTo(Job job, int width, GpuSet gpus) {
        return without(gpus, kept -> kept.refuses(job, width));
    }

    private GpuSet without(GpuSet gpus, Predicate<Reservation> test) {
        refresh();
        GpuSet left = gpus.copy();
        for (Reservation kept : places) {
            if (left.count(kept.place()) > 0 && test.test(kept)) {
                left.remove(kept.place());
            }
        }
        return left;
    }

    private Verdict.Obstacle byPlaces(Job job, int width, GpuSet free) {
        GpuSet left = free.copy();
        for (Reservation kept : places) {
            if (kept.refuses(job, width) && !draft.packing(job, width).fits(left.remove(kept.place()))) {
                int count = free.count(kept.place());
                return new Verdict.Obstacle(
                        kept.kind(),
                        () -> "%d of the %d free %s kept for %s"
                                .formatted(count, free.count(), count == 1 ? "is" : "are", kept.purpose(draft)));
            }
        }
        return NO_BLOCK;
    }

    /** What keeps the job, run at {@code width}, from holding {@code gpus} more, wherever they are. */
    public Optional<Verdict.Obstacle> byCounts(Job job, int width, int gpus) {
        return caps.refusal(job, gpus).or(() -> byAmounts(job, width, gpus));
    }

    /** A claim keeps room under the caps from the jobs that come after it, and the next replica from on-demand jobs. */
    private List<Caps.Kept> keptUnderCaps(Job job) {
        List<Caps.Kept> kept = new ArrayList<>();
        Claim claim = draft.claims().get(job.queue());
        if (job.tenure() != Tenure.REPLICA
                && claim != null
                && !draft.isDeferred(claim.job())
                && binds(claim, job)
                && isCollecting(claim)) {
            Job claimant = draft.job(claim.job());
            kept.add(new Caps.Kept(claimant, beyondAwaited(claimant, leastWidth(claimant))));
        }
        if (job.tenure() == Tenure.ON_DEMAND) {
            nextReplicas()
                    .filter(replica -> !draft.pool().isFailing(replica) && couldStart(replica))
                    .forEach(replica ->
                            kept.add(new Caps.Kept(replica, replica.gpus().min())));
        }
        return kept;
    }

    /** With no block to claim and no job to wait for, only a service keeps the claimant out, and perhaps for good. */
    private boolean isCollecting(Claim claim) {
        return claim.block().width() > 0
                || Stream.concat(draft.pool().inventory().runs().stream(), draft.started().stream())
                        .anyMatch(run -> run.job().tenure() != Tenure.REPLICA);
    }

    /** The first waiting replica of each kind. */
    public Stream<Job> nextReplicas() {
        return replicaLines.stream()
                .flatMap(line -> line.bySeniority().stream()
                        .map(Line.Place::job)
                        .filter(replica -> draft.isWaiting(replica.id()))
                        .limit(1));
    }

    /** A claim also keeps its count beside the services and the guarantees. Of two claimants only the senior does, or each could wait for ever. */
    public Optional<Verdict.Obstacle> byAmounts(Job job, int width, int gpus) {
        if (job.tenure() == Tenure.REPLICA) {
            return loans.refusal(job, gpus);
        } else if (job.tenure() != Tenure.ON_DEMAND || amounts.isEmpty()) {
            return Optional.empty();
        }
        refresh();
        Map<Job, Integer> claimed = new LinkedHashMap<>();
        for (var claim : claims.entrySet()) {
            Line.Place claimant = requireNonNull(draft.place(claim.getKey().job()));
            boolean senior = claims.keySet().stream().anyMatch(own -> own.job().equals(job.id()))
                    && Line.BY_SENIORITY.compare(requireNonNull(draft.place(job.id())), claimant) < 0;
            if (claimant.job().tenure() == Tenure.ON_DEMAND
                    && !senior
                    && claim.getValue().refuses(job, width)) {
                claimed.put(
                        claimant.job(),
                        beyondAwaited(claimant.job(), claim.getKey().block().width()));
            }
        }
        return first(
                timelines(job), timeline -> timeline.refusal(job, width, gpus, claimed, draft.isGuaranteed(job, gpus)));
    }

    private static Optional<Verdict.Obstacle> first(
            List<Timeline> timelines, Function<Timeline, Optional<Verdict.Obstacle>> refusal) {
        for (Timeline timeline : timelines) {
            Optional<Verdict.Obstacle> obstacle = refusal.apply(timeline);
            if (obstacle.isPresent()) {
                return obstacle;
            }
        }
        return Optional.empty();
    }

    /** A held job can have the GPUs of those that it waits for. */
    private int beyondAwaited(Job claimant, int gpus) {
        return Math.max(
                0,
                gpus
                        - draft.awaitedBy(claimant.id())
                                .mapToInt(run -> run.block().width())
                                .sum());
    }

    /** A job that was promised a block on its time limit may have got it too late for a drain or a strict owner. */
    public boolean isStillInTime(Job job, Promise promise) {
        return job.tenure() != Tenure.ON_DEMAND
                || job.timeLimit() == null
                || (fixedPlaces.stream()
                                .noneMatch(kept -> kept.terms().risk(job, promise.width()) == 0
                                        && kept.place().overlaps(promise.block())
                                        && kept.refuses(job, promise.width()))
                        && (amounts.isEmpty()
                                || first(
                                                timelines(job),
                                                timeline -> timeline.refusal(
                                                        job,
                                                        promise.width(),
                                                        0,
                                                        Map.of(),
                                                        draft.held(job.queue())
                                                                <= draft.pool()
                                                                        .queue(job.queue())
                                                                        .guaranteedGpus()))
                                        .isEmpty()));
    }

    private List<Timeline> timelines(Job job) {
        List<Timeline> timelines = timelines(job, busy, Timeline::withRuns);
        timelines.forEach(Timeline::withBookings);
        return timelines;
    }

    /** That of the pool, which all queues have in common, and that of the job's cap if its queue has services. */
    private List<Timeline> timelines(Job job, Map<String, List<Timeline>> known, UnaryOperator<Timeline> fill) {
        List<Timeline> timelines = known.get(job.queue());
        if (timelines == null) {
            Timeline pool = known.isEmpty()
                    ? fill.apply(new Timeline(draft, amounts, job, null))
                    : known.values().iterator().next().get(0);
            Queue queue = draft.pool().queue(job.queue());
            List<Reservation> own = amounts.stream()
                    .filter(kept -> kept.kind() == Verdict.Kind.SERVICE_PEAK
                            && Reservations.queueOf(kept, draft).equals(queue))
                    .toList();
            timelines = own.isEmpty() || queue.maxGpus() == Queue.NO_CAP
                    ? List.of(pool)
                    : List.of(pool, fill.apply(new Timeline(draft, own, job, queue)));
            known.put(job.queue(), timelines);
        }
        return timelines;
    }

    /** Present for a job that is too long and too wide to fit beside the services and the guarantees, even in an idle pool. */
    public Optional<Verdict.Obstacle> evenWhenIdle(Job job, int width) {
        return evenWhenIdle(job, width, placement.leastHeld(job, width));
    }

    public Optional<Verdict.Obstacle> evenWhenIdle(Job job, int width, int gpus) {
        if (job.tenure() != Tenure.ON_DEMAND || amounts.isEmpty()) {
            return Optional.empty();
        }
        return first(
                timelines(job, idle, UnaryOperator.identity()),
                timeline -> timeline.refusal(
                        job,
                        width,
                        gpus,
                        Map.of(),
                        gpus <= draft.pool().queue(job.queue()).guaranteedGpus()));
    }

    /** Whether other jobs' ends are all that it waits for. */
    public boolean couldStart(Job job) {
        return leastWidth(job) > 0;
    }

    /** The narrowest width at which the job could start in an idle pool, or 0. A wider run is shorter, and may fit before a peak. */
    public int leastWidth(Job job) {
        int cap = caps.roomWhenIdle(job);
        int narrowest = placement.narrowest(job).orElse(Integer.MAX_VALUE);
        for (int width : job.gpus().widths()) {
            if (width >= narrowest
                    && placement.leastHeld(job, width) <= cap
                    && draft.sizes().canHold(width)
                    && evenWhenIdle(job, width).isEmpty()) {
                return width;
            }
        }
        return 0;
    }

    /** The times at which something that is reserved falls due, in hours from now. */
    public DoubleStream dueTimes(Job job) {
        refresh();
        return DoubleStream.concat(
                timelines(job).stream().flatMapToDouble(Timeline::hours),
                places.stream().mapToDouble(Reservation::hours));
    }

    public boolean binds(Claim claim, Job job) {
        return Reservations.binds(claim, job, job.gpus().min(), draft, shares);
    }

    public double hoursUntilWhole(Claim claim) {
        return Reservations.hoursUntilWhole(claim, draft);
    }

    /** The blocks that are kept for coming replicas depend on where other work is. Says whether they have moved. */
    public boolean renewPlaces() {
        List<Block> before = fixedPlaces.stream().map(Reservation::place).toList();
        fixedPlaces = Reservations.ofFixedPlaces(draft);
        version = -1;
        return !fixedPlaces.stream().map(Reservation::place).toList().equals(before);
    }

    /** Notes the job as a borrower of the claims that it has been let onto. */
    public void noteBorrowing(Job job, Block block) {
        for (var claim : List.copyOf(draft.claims().entrySet())) {
            if (claim.getValue().block().overlaps(block) && binds(claim.getValue(), job)) {
                draft.claim(claim.getKey(), claim.getValue().lentTo(job.id()));
            }
        }
    }

    /** A firm plan for a claimant takes the place of its claim. */
    private void refresh() {
        if (version != draft.version()) {
            version = draft.version();
            widestFree.clear();
            claims.clear();
            places.clear();
            for (Claim claim : draft.claims().values()) {
                PlannedStart start = draft.plan().get(claim.job());
                if (start == null || !start.firm()) {
                    places.add(claims.computeIfAbsent(claim, key -> Reservations.of(claim, draft, shares)));
                }
            }
            places.addAll(fixedPlaces);
            draft.plan().values().stream()
                    .filter(start -> draft.isDeferred(start.job()))
                    .forEach(start -> places.add(Reservations.of(start, draft)));
        }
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

    public Shares shares() {
        return shares;
    }

    /** The hosts for large jobs. */
    public Block setAside() {
        return setAside;
    }
}
