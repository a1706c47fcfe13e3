package dev.weft.allocator.pool.queries;

import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.JobReasons;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.allocator.pool.services.ServiceManager;
import dev.weft.allocator.pool.jobs.TrackedJob;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.JobNow;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ServiceNow;
import dev.weft.scheduling.outlook.Obstacles;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pool as the API shows it. Call these between cycles. What takes time is left to the supplier that a method returns,
 * which works on a {@link PoolSnapshot} and may be called while cycles go on.
 */
public final class PoolQueries {
    private static final Duration MAX_SNAPSHOT_AGE = Duration.ofSeconds(1);

    /** Twice each of these is within the time for which admission, and the gateway, wait for a reply. */
    private static final Duration JOB_PATIENCE = Duration.ofMillis(500);

    private static final Duration GRID_PATIENCE = Duration.ofSeconds(5);

    /** With more waiting jobs than this, a read waits for no projection while there is a recent one. */
    private static final int LONG_QUEUE = 2000;

    /** Lining up more jobs than this would outlast a read, which then goes without their starts. */
    private static final int MAX_LINED_UP = 20_000;

    private final RecordReader records;
    private final PoolState state;
private final RecentAttempts recentAttempts;
private final HostMonitor watch;
    private final RestoreRecovery recovery;
    private final ServiceManager services;
    private final InstantSource clock;
    private final ProjectionCache projections;
    private @Nullable QueueHeadSnapshot front;
    private @Nullable PoolSnapshot snapshot;
    private long snapshots;

    public PoolQueries(RecordReader records, PoolState state, RecentAttempts recentAttempts, HostMonitor watch, RestoreRecovery recovery, ServiceManager services, InstantSource clock) {
        this.services = services;
        this.records = records;
        this.state = state;
this.recentAttempts = recentAttempts;
this.watch = watch;
        this.recovery = recovery;
        this.clock = clock;
        projections = new ProjectionCache(clock, task -> {
            var thread = new Thread(task, "weft-projection");
            thread.setDaemon(true);
            thread.start();
        });
    }

    public void invalidate() {
        front = null;
    }

    private QueueHeadSnapshot front() {
        Instant now = clock.instant();
        if (front == null || now.isAfter(front.at().plus(MAX_SNAPSHOT_AGE))) {
            front = new QueueHeadSnapshot(state, now);
            snapshot = null;
        }
        return front;
    }

    PoolSnapshot snapshot() {
        QueueHeadSnapshot current = front();
        if (snapshot == null) {
            snapshot = new PoolSnapshot(records, state, ++snapshots, current);
        }
        return snapshot;
    }

    /** Leaves out the jobs that have ended, are held and not planned for, or are not this pool's. */
    public Supplier<List<JobNow>> now(Collection<String> jobIds) {
        return now(jobIds, true);
    }

    /** A replica's reason needs no projection, so this is quick. */
    public List<ServiceNow> services(Collection<String> names) {
        return services.now(
                names,
                replica ->
                        now(List.of(replica), false).get().stream().findFirst().map(JobNow::reason));
    }

    private Supplier<List<JobNow>> now(Collection<String> jobIds, boolean withStarts) {
        List<JobNow> known = new ArrayList<>();
        List<Waiting> inLine = new ArrayList<>();
        boolean restoring = recovery.blocksAllWork();
var restored = new Reason("restored", recovery.waitsFor());

        jobIds.stream().flatMap(id -> records.findJob(id).stream()).forEach(job -> {
            JobHistory.Setback setback = job.history().setback();
            Line.Place place = state.backlog().place(new JobId(job.id()));
            if (job.launch() != null) {
                known.add(underWay(job));
            } else if (records.restore().holds(job) || restoring) {
                known.add(new JobNow(
                        job.id(),
                        JobState.QUEUED,
                        restored,
                        null,
                        null,
                        null,
                        null));
            } else if (place == null) {
                Reason reason = JobReasons.backingOff(requireNonNull(setback), clock.instant());
                known.add(new JobNow(job.id(), JobState.QUEUED, reason, setback.notBefore(), null, null, null));
            } else {
                String loss = job.history().checkpointLoss() == null
                        ? ""
                        : "; it " + job.history().checkpointLoss();
                inLine.add(
                        new Waiting(place, setback == null ? "" : " (" + JobReasons.recall(setback) + loss + ")", false));
            }
        });
        jobIds.stream()
                .filter(id -> records.held().find(id).isPresent())
                .flatMap(id -> QueueHeadSnapshot.place(new JobId(id), state).stream())
                .forEach(place -> inLine.add(new Waiting(place, "", true)));
        if (inLine.isEmpty()) {
            return () -> known;
        }
        QueueHeadSnapshot taken = front();
        boolean recovering = !watch.haveAllReported();
        Supplier<Starts> ahead = withStarts ? starts() : () -> job -> Optional.empty();
        return () -> {
            Starts starts = ahead.get();
            return Stream.concat(known.stream(), inLine.stream().map(job -> job.explain(taken, starts, recovering)))
                    .toList();
        };
    }

    private interface Starts {
        Optional<Projection.Start> of(Waiting job);
    }

    private Supplier<Starts> starts() {
        Optional<Projection> recent =
                state.backlog().size() > LONG_QUEUE ? projections.recent(this::snapshot) : Optional.empty();
        if (recent.isPresent()) {
            return () -> job -> recent.get().start(job.place(), !job.held());
        }
        PoolSnapshot taken = snapshot();
        if (state.backlog().size() > MAX_LINED_UP) {
            projections.begin(taken);
            return () -> job -> Optional.empty();
        }
        return () -> starts(taken);
    }

    /** A job that is newer than the projection is only lined up. */
    private Starts starts(PoolSnapshot taken) {
        Optional<ProjectionCache.Made> ahead = projections.near(taken, JOB_PATIENCE);
        boolean current = ahead.filter(made -> !made.of().isBefore(taken)).isPresent();
        return job -> ahead.flatMap(made -> made.projection().start(job.place(), false))
                .or(() -> current ? Optional.empty() : taken.rough().start(job.place(), false));
    }

    /** {@code past} recalls its last attempt, if it had one. Admission says why a job is {@code held}. */
    private record Waiting(Line.Place place, String past, boolean held) {
        JobNow explain(QueueHeadSnapshot taken, Starts starts, boolean recovering) {
            Reason reason = held
                    ? null
                    : taken.obstacle(place)
                            .map(obstacle -> JobReasons.of(obstacle, past))
                            .orElse(recovering ? JobReasons.RECOVERING : null);
            return queued(place.job().id(), reason, starts.of(this), taken.at());
        }
    }

    /** A start that has passed since it was projected is taken to be {@code now}. */
    private static JobNow queued(JobId id, @Nullable Reason reason, Optional<Projection.Start> start, Instant now) {
        UnaryOperator<Instant> notPast = time -> time.isBefore(now) ? now : time;
        return new JobNow(
                id.value(),
                JobState.QUEUED,
                reason,
                start.map(Projection.Start::expected).map(notPast).orElse(null),
                start.map(Projection.Start::latest).map(notPast).orElse(null),
                null,
                null);
    }

    /** What would become of a job that arrived now. It has no reason if it would start at once. */
    public Supplier<JobNow> dryRun(JobSubmitted submission, JobForecast forecast) {
        Job job = TrackedJob.of(submission, null).with(forecast).forScheduler(Set.of());
        PoolSnapshot taken = snapshot();
        return () -> {
            PoolState trial = taken.afterSubmitting(job);
            Line.Place place = trial.backlog().place(job.id());
            if (place == null) {
                return new JobNow(
                        submission.jobId(),
                        JobState.QUEUED,
                        null,
                        submission.submittedAt(),
                        submission.submittedAt(),
                        null,
                        null);
            }
            boolean quick = projections
                    .near(taken, JOB_PATIENCE)
                    .filter(made -> !made.isSlow())
                    .isPresent();
            Reason reason = new Obstacles(trial)
                    .of(job)
                    .map(obstacle -> JobReasons.of(obstacle, ""))
                    .orElse(null);
            Projection ahead = quick ? new Projection(trial) : Projection.rough(trial);
            return queued(job.id(), reason, ahead.start(place, false), taken.at());
        };
    }

    private JobNow underWay(TrackedJob job) {
        LaunchedAttempt launch = requireNonNull(job.launch());
        var id = new AttemptId(job.id(), launch.number());
        Function<String, Optional<HostReport.Work>> workOn =
                name -> records.hosts().find(name).flatMap(host -> host.observed().work(id));
        Optional<Reason> preparing = launch.members().stream()
                .filter(member -> job.state() == JobState.STARTING && member.startedAt() == null)
                .flatMap(member -> workOn
                        .apply(member.host())
                        .map(HostReport.Work::progress)
                        .map(progress -> new Reason("preparing", progress + " on " + member.host()))
                        .stream())
                .findFirst();
        Run run = state.inventory().run(new JobId(job.id()));
        return new JobNow(
                job.id(),
                job.state(),
                preparing
                        .or(() -> Optional.ofNullable(JobReasons.of(job)))
                        .or(() -> silentHostOf(launch))
                        .orElse(null),
                null,
                null,
                run == null ? null : run.expectedEnd(clock.instant()),
                launch.attempt(workOn.andThen(work -> work.map(HostReport.Work::telemetry))));
    }

    private Optional<Reason> silentHostOf(LaunchedAttempt launch) {
        return launch.members().stream()
                .filter(member -> member.end() == null)
                .map(member -> records.hosts().get(member.host()))
                .flatMap(host ->
                        host.record().whyWorkIsKept()
                                .map(why -> new Reason("host_silent", host.name() + " is silent: " + why))
                                .stream())
                .findFirst();
    }

    public Supplier<GridView> grid(GridQuery query) {
        PoolSnapshot taken = snapshot();
        List<GridView.Service> served = services.inGrid(taken.at(), query.step(), Projection.ROWS, this::gpusOf);
        Supplier<List<GridView.Ended>> past = recentAttempts.within(query.past(), taken.at(), records.hosts());
        return () -> projections
                .near(taken, GRID_PATIENCE)
                .map(made -> made.of().grid(made.projection(), query, served, past.get()))
                .orElseGet(() -> taken.grid(taken.rough(), query, served, past.get()));
    }

    private List<Integer> gpusOf(String replica) {
        Run run = state.inventory().run(new JobId(replica));
        return run == null ? List.of() : state.inventory().sizes().numbers(run.block());
    }

    public List<HostView> hosts() {
String restoreReason = recovery.waitsFor();
        return records.hosts().all().stream().map(host -> HostViews.of(host, records, state, restoreReason, clock.instant()))
                .toList();
    }

    public PoolSample sample() {
        return PoolSample.of(records, state, hosts(), services.coverage(), clock.instant());
    }

    public Optional<HostView> host(String name) {
        return records.hosts().find(name).map(host -> HostViews.of(host, records, state, recovery.waitsFor(), clock.instant()));
    }
}
