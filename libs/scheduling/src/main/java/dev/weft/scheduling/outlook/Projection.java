package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.DeadlineBooking;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.services.ScaleDownOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Predicts what will run where, by running the real scheduler forward on a copy of the pool. In that copy every job
 * takes its median time, services follow their forecasts, and no new job arrives.
 */
public final class Projection {
    /** The rows of {@link #grid}, and the hours for which services are followed. */
    public static final int ROWS = 24;

    /**
     * Bounds the work. Jobs that have not started after this many cycles get the cheaper estimate of {@link StartEstimator}.
     */
    private static final int MAX_CYCLES = 256;

    private static final Duration SCALING_INTERVAL = Duration.ofMinutes(20);

    /** One run of a job on some GPUs, which are numbered across the hosts. Times in the future are predictions. */
    public record ProjectedRun(JobId job, boolean running, List<Integer> gpus, Instant start, Instant end) {}

    private record ExpectedEnd(
            Run run, int stay, Instant at, @Nullable Instant stoppedAt) {}

    private final Instant from;
    private final PoolState pool;
    private final PoolState copy;
    private final List<ProjectedRun> stays = new ArrayList<>();
    private final Map<JobId, ExpectedEnd> expectedEnds = new HashMap<>();
    private final NavigableSet<ExpectedEnd> byTime =
            new TreeSet<>(Comparator.comparing(ExpectedEnd::at).thenComparingInt(ExpectedEnd::stay));
    private final Map<JobId, Instant> starts = new HashMap<>();
    private final Map<JobId, Integer> widths = new HashMap<>();
    private final StartEstimator likely;
    private final StartEstimator latest;
    private @Nullable PooledRisk pooled;
    private Instant now;
    private Instant linedUpFrom;
    private int plannedReplicas;

    /** The pool must not change afterwards. */
    public Projection(PoolState pool) {
        this(pool, MAX_CYCLES);
    }

    /** Simulates no cycle, and takes all start times from {@link StartEstimator}. */
    public static Projection rough(PoolState pool) {
        return new Projection(pool, 0);
    }

    private Projection(PoolState pool, int maxCycles) {
        this.pool = pool;
        from = pool.advance();
        now = from;
        linedUpFrom = from;
        likely = StartEstimator.likely(pool);
        latest = StartEstimator.latest(pool);
        copy = pool.copy(() -> this.now, maxCycles);
        for (Run run : pool.inventory().runs()) {
            begin(run, true);
            if (pool.stopping().contains(run.job().id())) {
                stop(
                        run.job().id(),
                        run.job().preemptionClass() != PreemptionClass.REPLICA
                                && !pool.ending().contains(run.job().id()));
            }
        }
        Instant scaling = pool.services().isEmpty() ? Instant.MAX : from.plus(SCALING_INTERVAL);
        for (int cycles = 0; cycles < maxCycles; ) {
            decide();
            Instant next = nextEvent();
            boolean waits = copy.backlog().size() + copy.held().all().size() > 0 && !next.equals(Instant.MAX);
            if (!waits && scaling.equals(Instant.MAX)) {
                break;
            }
            now = scaling.isBefore(next) ? scaling : next;
            linedUpFrom = waits ? now : linedUpFrom;
            while (!byTime.isEmpty() && !byTime.first().at().isAfter(now)) {
                leave(byTime.first());
            }
            if (now.equals(scaling)) {
                copy.services().forEach(this::scale);
                scaling = now.isBefore(from.plus(Duration.ofHours(ROWS))) ? now.plus(SCALING_INTERVAL) : Instant.MAX;
            } else {
                cycles += waits ? 1 : 0;
            }
        }
    }

    /** When a job next ends or a held job's time comes, or else {@link Instant#MAX}. */
    private Instant nextEvent() {
        Instant release = copy.held().nextTime(now).orElse(Instant.MAX);
        return byTime.isEmpty() || release.isBefore(byTime.first().at())
                ? release
                : byTime.first().at();
    }

    /** Runs one cycle. Held jobs are released as soon as their wait is over. */
    private void decide() {
        copy.held().all().stream()
                .filter(held -> copy.held().hoursToRelease(held.job().id(), copy, now) == 0)
                .toList()
                .forEach(held -> copy.apply(new Change.JobQueued(held.job())));
        for (Change.Decision decision :
                copy.backlog().size() == 0 ? List.<Change.Decision>of() : Scheduler.decide(copy)) {
            copy.apply(decision);
            if (decision instanceof Change.JobStarted start) {
                starts.putIfAbsent(start.job(), now);
                widths.putIfAbsent(start.job(), start.width());
                begin(requireNonNull(copy.inventory().run(start.job())), false);
            } else if (decision instanceof Change.JobStopped stop) {
                stop(stop.job(), true);
            }
        }
        copy.planned().promises().stream()
                .flatMap(promise -> copy.recalledReplicas(promise).stream())
                .map(run -> run.job().id())
                .distinct()
                .filter(replica -> !copy.stopping().contains(replica))
                .toList()
                .forEach(replica -> {
                    copy.apply(new Change.JobEnding(replica));
                    stop(replica, false);
                });
    }

    /** Adds or removes replicas to follow the forecast. Simulated replicas get ids of revision 0. */
    private void scale(Service service) {
        List<JobId> replicas = Stream.concat(
                        copy.inventory().runs().stream().map(Run::job),
                        copy.backlog().lines().stream()
                                .filter(line -> line.first().job().isReplicaOf(service))
                                .flatMap(line -> line.bySeniority().stream())
                                .map(WaitingLine.Place::job))
                .filter(job -> job.isReplicaOf(service))
                .map(Job::id)
                .toList();
        // The last of several needs is the daily peak beyond the forecast, and so is not followed.
        int wanted = (int) Math.ceil(service.during(now, now.plus(SCALING_INTERVAL)).stream()
                .filter(need -> service.needs().size() == 1
                        || service.needs().indexOf(need) < service.needs().size() - 1)
                .mapToDouble(Service.Need::replicas)
                .max()
                .orElse(replicas.size()));
        for (int count = replicas.size();
                count < Math.min(wanted, (long) copy.inventory().sizes().total() * service.replicasPerGpu());
                count++) {
            Job replica = Job.replica(
                    new JobId(service.name() + ".0-" + ++plannedReplicas),
                    new JobOwner(service.queue(), service.name()),
                    service.gpusPerReplica(),
                    now);
            copy.apply(new Change.JobQueued(
                    replica.with(replica.needs().ofReplica(service.gpuFraction(), ownerOf(service)))));
        }
        for (JobId surplus : ScaleDownOrder.inOrder(replicas, copy).subList(0, Math.max(0, replicas.size() - wanted))) {
            Optional.ofNullable(expectedEnds.remove(surplus)).ifPresent(end -> endStay(end, now));
            copy.apply(new Change.JobLeft(surplus));
        }
    }

    private @Nullable String ownerOf(Service service) {
        return copy.inventory().runs().stream()
                .filter(run -> run.job().isReplicaOf(service))
                .findFirst()
                .map(run -> run.job().needs().serviceOwner())
                .orElse(null);
    }

    /** A replica gets no expected end, since it runs until its service shrinks. */
    private void begin(Run run, boolean running) {
        Instant end = run.expectedEnd(now);
        stays.add(new ProjectedRun(
                run.job().id(), running, copy.inventory().sizes().numbers(run.block()), run.startedAt(), end));
        expect(new ExpectedEnd(run, stays.size() - 1, end, null));
    }

    private void stop(JobId id, boolean comesBack) {
        ExpectedEnd before = requireNonNull(expectedEnds.get(id));
        byTime.remove(before);
        Job job = before.run().job();
        Instant end = now.plus(
                job.preemptionClass() == PreemptionClass.SPOT_SAVING
                        ? job.past().saveTime()
                        : Duration.ofSeconds(1));
        endStay(before, end);
        expect(new ExpectedEnd(before.run(), before.stay(), end, comesBack ? now : null));
    }

    private void endStay(ExpectedEnd run, Instant end) {
        byTime.remove(run);
        ProjectedRun stay = stays.get(run.stay());
        stays.set(run.stay(), new ProjectedRun(stay.job(), stay.running(), stay.gpus(), stay.start(), end));
    }

    private void expect(ExpectedEnd next) {
        expectedEnds.put(next.run().job().id(), next);
        if (next.run().job().preemptionClass() != PreemptionClass.REPLICA
                || copy.stopping().contains(next.run().job().id())) {
            byTime.add(next);
        }
    }

    private void leave(ExpectedEnd next) {
        byTime.remove(next);
        expectedEnds.remove(next.run().job().id());
        copy.apply(
                next.stoppedAt() == null
                        ? new Change.JobLeft(next.run().job().id())
                        : new Change.JobQueued(next.run().requeued(next.stoppedAt(), now)));
    }

    public Instant from() {
        return from;
    }

    /** Those of the running jobs, and then the others by start time. A spot job that will be preempted has several. */
    public List<ProjectedRun> stays() {
        return Collections.unmodifiableList(stays);
    }

    /** When a job is likely to start, and by when it is 90% likely to have. */
    public record Start(Instant expected, Instant latest) {}

    /**
     * Empty for a job that could never start in the pool as it is. With {@code orNeighbours}, a job that arrived after
     * the projection was made gets the start of the job next to it in its line.
     */
    public Optional<Start> start(WaitingLine.Place place, boolean orNeighbours) {
        JobId id = orNeighbours ? likely.nearest(place) : place.job().id();
        return Optional.ofNullable(starts.get(id))
                .or(() -> likely.start(id).map(time -> Collections.max(List.of(time, linedUpFrom))))
                .map(expected -> new Start(expected, latestStart(id, place.job(), expected)));
    }

    /**
     * The chance that a queued or held job ends after its deadline. Empty if it has none, or if its start is not known.
     * A job that could never start in the pool as it is has a risk of 1. {@code orNeighbours} is as for {@link #start}.
     */
    public OptionalDouble deadlineRisk(WaitingLine.Place place, boolean orNeighbours) {
        Job job = place.job();
        if (job.finishBy() == null) {
            return OptionalDouble.empty();
        }
        int narrowest = likely.minWidth(job);
        if (!job.finishBy().isAfter(from) || (narrowest == 0 && !job.isCpuOnly())) {
            return OptionalDouble.of(1);
        }
        int width = widths.getOrDefault(job.id(), narrowest);
        OptionalDouble linedUp = (job.isCpuOnly() ? startOfCpuJob(job) : start(place, orNeighbours))
                .map(start -> DeadlineRisk.of(
                        job,
                        width,
                        start,
                        reservedStart(job.id(), start.expected()).orElse(null),
                        from))
                .orElse(OptionalDouble.empty());
        return linedUp.stream()
                .map(risk -> risk == 0 ? 0 : pooled().correct(risk, place, width))
                .findFirst();
    }

    private synchronized PooledRisk pooled() {
        if (pooled == null) {
            pooled = new PooledRisk(pool, from);
        }
        return pooled;
    }

    /** CPU jobs are not lined up, so the range of a held one's start is that of its release. */
    private Optional<Start> startOfCpuJob(Job job) {
        JobId id = job.id();
        return Optional.ofNullable(starts.get(id)).or(() -> likely.release(id)).map(expected -> {
            Instant least = latestStart(id, job, expected);
            return new Start(
                    expected, latest.release(id).filter(least::isBefore).orElse(least));
        });
    }

    /**
     * At least a fixed share later than the expected start, because {@link StartEstimator} ignores the widths that the plan
     * picks and can be too optimistic.
     */
    private Instant latestStart(JobId id, Job job, Instant expected) {
        Instant waitsFrom = Collections.max(List.of(from, job.submittedAt()));
        Instant least =
                expected.plus(Times.ofHours(SchedulerTuning.OVERTAKING_ALLOWANCE * Times.hours(waitsFrom, expected)));
        Instant time = latest.start(id).filter(least::isBefore).orElse(least);
        return reservedStart(id, expected).filter(time::isAfter).orElse(time);
    }

    /** When a deadline ends the job's wait, if even the pessimistic line-up keeps the start that it has booked. */
    public Optional<Instant> reservedStart(JobId id, Instant expected) {
        return Optional.ofNullable(pool.deadlines().bookingOf(id))
                .map(DeadlineBooking::startBy)
                .filter(booked ->
                        latest.start(id).filter(time -> !time.isAfter(booked)).isPresent())
                .map(booked -> Collections.max(List.of(booked, expected)));
    }

    /**
     * Draws the stays as rows of {@code step} from now, with a job's id or null for each GPU. A job appears in a row on
     * its whole block or not at all, so one that starts during a step that another job ends in appears from the next
     * row.
     */
    public List<List<@Nullable String>> grid(Duration step) {
        @Nullable String[][] grid = new String[ROWS][copy.inventory().sizes().total()];
        for (ProjectedRun stay : stays) {
            for (int index = 0; index < ROWS; index++) {
                Instant start = from.plus(step.multipliedBy(index));
                @Nullable String[] row = grid[index];
                boolean overlaps = stay.end().isAfter(start) && stay.start().isBefore(start.plus(step));
                if (overlaps && stay.gpus().stream().allMatch(gpu -> row[gpu] == null)) {
                    stay.gpus().forEach(gpu -> row[gpu] = stay.job().value());
                }
            }
        }
        return Stream.of(grid).map(Arrays::asList).toList();
    }
}
