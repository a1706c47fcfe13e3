package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.services.Services;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.JobNow;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ServiceNow;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.outlook.Obstacles;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Change;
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
 * which works on a {@link Snapshot} and may be called while cycles go on.
 */
public final class PoolViews {
    private static final Duration MAX_SNAPSHOT_AGE = Duration.ofSeconds(1);

    /** Twice each of these is within the time for which admission, and the gateway, wait for a reply. */
    private static final Duration JOB_PATIENCE = Duration.ofMillis(500);

    private static final Duration GRID_PATIENCE = Duration.ofSeconds(5);

    /** With more waiting jobs than this, a read waits for no projection while there is a recent one. */
    private static final int LONG_QUEUE = 2000;

    /** Lining up more jobs than this would outlast a read, which then goes without their starts. */
    private static final int MAX_LINED_UP = 20_000;

    private final Ledger ledger;
    private final HostWatch watch;
    private final Recovery recovery;
    private final Services services;
    private final InstantSource clock;
    private final Projections projections;
    private @Nullable Front front;
    private @Nullable Snapshot snapshot;
    private long snapshots;

    PoolViews(Ledger ledger, HostWatch watch, Recovery recovery, Services services, InstantSource clock) {
        this.services = services;
        this.ledger = ledger;
        this.watch = watch;
        this.recovery = recovery;
        this.clock = clock;
        projections = new Projections(clock, task -> {
            var thread = new Thread(task, "weft-projection");
            thread.setDaemon(true);
            thread.start();
        });
    }

    void invalidate() {
        front = null;
    }

    private Front front() {
        Instant now = clock.instant();
        if (front == null || now.isAfter(front.at().plus(MAX_SNAPSHOT_AGE))) {
            front = new Front(ledger.state(), now);
            snapshot = null;
        }
        return front;
    }

    Snapshot snapshot() {
        Front current = front();
        if (snapshot == null) {
            snapshot = new Snapshot(ledger, ++snapshots, current);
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
        boolean restoring = recovery.barsAllWork();

        jobIds.stream().flatMap(id -> ledger.findJob(id).stream()).forEach(job -> {
            History.Setback setback = job.history().setback();
            Line.Place place = ledger.state().backlog().place(new JobId(job.id()));
            if (job.launch() != null) {
                known.add(underWay(job));
            } else if (ledger.restore().holds(job) || restoring) {
                known.add(new JobNow(
                        job.id(),
                        JobState.QUEUED,
                        new Reason("restored", recovery.waitsFor()),
                        null,
                        null,
                        null,
                        null));
            } else if (place == null) {
                Reason reason = Reasons.backingOff(requireNonNull(setback), clock.instant());
                known.add(new JobNow(job.id(), JobState.QUEUED, reason, setback.notBefore(), null, null, null));
            } else {
                String loss = job.history().checkpointLoss() == null
                        ? ""
                        : "; it " + job.history().checkpointLoss();
                inLine.add(
                        new Waiting(place, setback == null ? "" : " (" + Reasons.recall(setback) + loss + ")", false));
            }
        });
        jobIds.stream()
                .filter(id -> ledger.held().find(id).isPresent())
                .flatMap(id -> ledger.state().place(new JobId(id)).stream())
                .forEach(place -> inLine.add(new Waiting(place, "", true)));
        if (inLine.isEmpty()) {
            return () -> known;
        }
        Front taken = front();
        boolean recovering = !watch.hasHeardFromAll();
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
                ledger.state().backlog().size() > LONG_QUEUE ? projections.recent(this::snapshot) : Optional.empty();
        if (recent.isPresent()) {
            return () -> job -> recent.get().start(job.place(), !job.held());
        }
        Snapshot taken = snapshot();
        if (ledger.state().backlog().size() > MAX_LINED_UP) {
            projections.begin(taken);
            return () -> job -> Optional.empty();
        }
        return () -> starts(taken);
    }

    /** A job that is newer than the projection is only lined up. */
    private Starts starts(Snapshot taken) {
        Optional<Projections.Made> ahead = projections.near(taken, JOB_PATIENCE);
        boolean current = ahead.filter(made -> !made.of().isBefore(taken)).isPresent();
        return job -> ahead.flatMap(made -> made.projection().start(job.place(), false))
                .or(() -> current ? Optional.empty() : taken.rough().start(job.place(), false));
    }

    /** {@code past} recalls its last attempt, if it had one. Admission says why a job is {@code held}. */
    private record Waiting(Line.Place place, String past, boolean held) {
        JobNow explain(Front taken, Starts starts, boolean recovering) {
            Reason reason = held
                    ? null
                    : taken.obstacle(place)
                            .map(obstacle -> Reasons.of(obstacle, past))
                            .orElse(recovering ? Reasons.RECOVERING : null);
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
        Job job = TrackedJob.of(submission, null).with(forecast).scheduled(Set.of());
        Snapshot taken = snapshot();
        return () -> {
            PoolState trial = taken.whole();
            trial.apply(new Change.JobQueued(job));
            Scheduler.decide(trial).forEach(trial::apply);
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
                    .map(obstacle -> Reasons.of(obstacle, ""))
                    .orElse(null);
            Projection ahead = quick ? new Projection(trial) : Projection.rough(trial);
            return queued(job.id(), reason, ahead.start(place, false), taken.at());
        };
    }

    private JobNow underWay(TrackedJob job) {
        Launch launch = requireNonNull(job.launch());
        var id = new AttemptId(job.id(), launch.number());
        Function<String, Optional<HostReport.Work>> workOn =
                name -> ledger.hosts().find(name).flatMap(host -> host.work(id));
        Optional<Reason> preparing = launch.members().stream()
                .filter(member -> job.state() == JobState.STARTING && member.startedAt() == null)
                .flatMap(member -> workOn
                        .apply(member.host())
                        .map(HostReport.Work::progress)
                        .map(progress -> new Reason("preparing", progress + " on " + member.host()))
                        .stream())
                .findFirst();
        Run run = ledger.state().inventory().run(new JobId(job.id()));
        return new JobNow(
                job.id(),
                job.state(),
                preparing
                        .or(() -> Optional.ofNullable(Reasons.of(job)))
                        .or(() -> silentHostOf(launch))
                        .orElse(null),
                null,
                null,
                run == null ? null : run.expectedEnd(clock.instant()),
                launch.attempt(workOn.andThen(work -> work.map(HostReport.Work::telemetry))));
    }

    private Optional<Reason> silentHostOf(Launch launch) {
        return launch.members().stream()
                .filter(member -> member.end() == null)
                .map(member -> ledger.hosts().get(member.host()))
                .flatMap(host ->
                        Reasons.ofSilence(host)
                                .map(why -> new Reason("host_silent", host.name() + " is silent: " + why))
                                .stream())
                .findFirst();
    }

    public Supplier<GridView> grid(GridQuery query) {
        Snapshot taken = snapshot();
        List<GridView.Service> served = services.inGrid(taken.at(), query.step(), Projection.ROWS, this::gpusOf);
        Supplier<List<GridView.Ended>> past = ledger.recent().within(query.past(), taken.at(), ledger.hosts());
        return () -> projections
                .near(taken, GRID_PATIENCE)
                .map(made -> made.of().grid(made.projection(), query, served, past.get()))
                .orElseGet(() -> taken.grid(taken.rough(), query, served, past.get()));
    }

    private List<Integer> gpusOf(String replica) {
        Run run = ledger.state().inventory().run(new JobId(replica));
        return run == null ? List.of() : ledger.state().inventory().sizes().numbers(run.block());
    }

    public List<HostView> hosts() {
        return ledger.hosts().all().stream()
                .map(host -> HostViews.of(host, ledger, recovery, clock.instant()))
                .toList();
    }

    public Census census() {
        return Census.of(ledger, hosts(), services.coverage(), clock.instant());
    }

    public Optional<HostView> host(String name) {
        return ledger.hosts().find(name).map(host -> HostViews.of(host, ledger, recovery, clock.instant()));
    }
}
