package dev.weft.allocator.pool.queries;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.HostTraits;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.JobReasons;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.StallKind;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.monitoring.StallDetector;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.allocator.pool.services.ServiceManager;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.outlook.WaitReasons;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers the API's questions about a pool. Call its methods between cycles. Those that need slow work return a
 * supplier, which uses a {@link PoolSnapshot} and may be called while cycles go on.
 */
public final class PoolQueries {
    private static final Duration MAX_SNAPSHOT_AGE = Duration.ofSeconds(1);

    /**
     * How long a read waits for a projection. It may wait twice, which is still within admission's and the gateway's
     * timeouts.
     */
    private static final Duration JOB_TIMEOUT = Duration.ofMillis(500);

    private static final Duration GRID_TIMEOUT = Duration.ofSeconds(5);

    /** With more waiting jobs than this, a read uses a recent projection rather than wait for a new one. */
    private static final int LONG_QUEUE = 2000;

    /**
     * With more waiting jobs than this, even a rough projection takes too long, and a read gives no expected starts
     * until a full one is ready.
     */
    private static final int MAX_ROUGH_PROJECTION = 20_000;

    private final RecordReader records;
    private final PoolState state;
    private final RecentAttempts recentAttempts;
    private final HostMonitor monitor;
    private final RestoreRecovery recovery;
    private final ServiceManager services;
    private final InstantSource clock;
    private final ProjectionCache projections;
    private @Nullable QueueHeadSnapshot head;
    private @Nullable PoolSnapshot snapshot;
    private long snapshots;
    private Map<String, Long> deadlinesAtRisk = Map.of();

    public PoolQueries(
            RecordReader records,
            PoolState state,
            RecentAttempts recentAttempts,
            HostMonitor monitor,
            RestoreRecovery recovery,
            ServiceManager services,
            InstantSource clock) {
        this.services = services;
        this.records = records;
        this.state = state;
        this.recentAttempts = recentAttempts;
        this.monitor = monitor;
        this.recovery = recovery;
        this.clock = clock;
        projections = new ProjectionCache(clock, task -> {
            var thread = new Thread(task, "weft-projection");
            thread.setDaemon(true);
            thread.start();
        });
    }

    public void invalidate() {
        head = null;
    }

    private QueueHeadSnapshot head() {
        Instant now = clock.instant();
        if (head == null || now.isAfter(head.at().plus(MAX_SNAPSHOT_AGE))) {
            head = new QueueHeadSnapshot(state, now);
            snapshot = null;
        }
        return head;
    }

    PoolSnapshot snapshot() {
        QueueHeadSnapshot current = head();
        if (snapshot == null) {
            snapshot = new PoolSnapshot(records, state, ++snapshots, current);
        }
        return snapshot;
    }

    /** Leaves out the jobs that have ended, are held and not planned for, or are not this pool's. */
    public Supplier<List<LiveJobStatus>> now(Collection<String> jobIds) {
        return now(jobIds, true);
    }

    /** A replica's reason needs no projection, so this is quick. */
    public List<LiveServiceStatus> services(Collection<String> names) {
        return services.now(
                names,
                replica ->
                        now(List.of(replica), false).get().stream().findFirst().map(LiveJobStatus::reason));
    }

    private Supplier<List<LiveJobStatus>> now(Collection<String> jobIds, boolean withStarts) {
        List<LiveJobStatus> known = new ArrayList<>();
        List<Waiting> waiting = new ArrayList<>();
        boolean restoring = recovery.blocksAllWork();
        var restored = new Reason(JobReasons.RESTORED, recovery.waitMessage());

        jobIds.stream().flatMap(id -> records.findJob(id).stream()).forEach(job -> {
            JobHistory.RetryBackoff setback = job.history().setback();
            WaitingLine.Place place = state.backlog().place(new JobId(job.id()));
            if (job.launch() != null) {
                known.add(running(job));
            } else if (records.restore().holds(job) || restoring) {
                known.add(new LiveJobStatus(job.id(), JobState.QUEUED, restored, null, null, null, null));
            } else if (place == null) {
                Reason reason = JobReasons.backingOff(requireNonNull(setback), clock.instant());
                known.add(new LiveJobStatus(job.id(), JobState.QUEUED, reason, setback.notBefore(), null, null, null));
            } else {
                String loss = job.history().checkpointLoss() == null
                        ? ""
                        : "; it " + job.history().checkpointLoss();
                waiting.add(new Waiting(
                        place,
                        setback == null ? "" : " (" + JobReasons.lastFailure(setback) + loss + ")",
                        false,
                        lackedTrait(place.job())));
            }
        });
        jobIds.stream()
                .filter(id -> records.held().find(id).isPresent())
                .flatMap(id -> state.place(new JobId(id)).stream())
                .forEach(place -> waiting.add(new Waiting(place, "", true, Optional.empty())));
        DeadlineRisks risks = DeadlineRisks.of(restoring ? List.of() : jobIds, records, state, clock.instant());
        if (waiting.isEmpty() && !risks.needsOutlook()) {
            return () -> withRisks(known.stream(), risks, Outlook.NONE);
        }
        QueueHeadSnapshot taken = head();
        boolean recovering = !monitor.haveAllReported();
        Supplier<Outlook> projection = withStarts ? outlook() : () -> Outlook.NONE;
        return () -> {
            Outlook outlook = projection.get();
            return withRisks(
                    Stream.concat(known.stream(), waiting.stream().map(job -> job.explain(taken, outlook, recovering))),
                    risks,
                    outlook);
        };
    }

    /** An array has a risk and no other status. */
    private static List<LiveJobStatus> withRisks(Stream<LiveJobStatus> statuses, DeadlineRisks risks, Outlook outlook) {
        Map<String, LiveJobStatus> byId = new LinkedHashMap<>();
        statuses.forEach(status -> byId.put(status.jobId(), status));
        risks.given(outlook)
                .forEach((id, risk) -> byId.put(
                        id,
                        byId.getOrDefault(id, LiveJobStatus.unplanned(id))
                                .withDeadlineRisk(risk)
                                .withDeadlines(risks.deadlinesOf(id))));
        return List.copyOf(byId.values());
    }

    private Optional<Reason> lackedTrait(Job job) {
        return HostTraits.lackedByAll(job.needs(), state.inventory().hosts());
    }

    private Supplier<Outlook> outlook() {
        Optional<Projection> recent =
                state.backlog().size() > LONG_QUEUE ? projections.recent(this::snapshot) : Optional.empty();
        if (recent.isPresent()) {
            return () -> Outlook.of(recent.get(), true);
        }
        PoolSnapshot taken = snapshot();
        if (state.backlog().size() > MAX_ROUGH_PROJECTION) {
            projections.startInBackground(taken);
            return () -> Outlook.NONE;
        }
        return () -> outlook(taken);
    }

    /** A job that was submitted after the projection was made gets its start from a rough one. */
    private Outlook outlook(PoolSnapshot taken) {
        return projections
                .await(taken, JOB_TIMEOUT)
                .map(entry -> entry.of().isBefore(taken)
                        ? new Outlook(List.of(entry::projection, taken::rough), false)
                        : Outlook.of(entry.projection(), false))
                .orElseGet(() -> new Outlook(List.of(taken::rough), false));
    }

    /** Of those jobs and arrays that have a deadline and whose start is known. */
    public Supplier<Map<String, Double>> deadlineRisks(Collection<String> ids) {
        DeadlineRisks risks = DeadlineRisks.of(ids, records, state, clock.instant());
        Supplier<Outlook> outlook = risks.needsOutlook() ? outlook() : () -> Outlook.NONE;
        return () -> risks.given(outlook.get());
    }

    /** For the metrics: how many deadlines of each queue are likely to be missed. */
    public void setDeadlinesAtRisk(Map<String, Long> byQueue) {
        deadlinesAtRisk = Map.copyOf(byQueue);
    }

    /**
     * A waiting job. {@code lastFailure} is appended to its reason. A {@code held} job gets no reason here, since
     * admission gives it.
     */
    private record Waiting(WaitingLine.Place place, String lastFailure, boolean held, Optional<Reason> lackedTrait) {
        LiveJobStatus explain(QueueHeadSnapshot taken, Outlook outlook, boolean recovering) {
            Reason reason = held
                    ? null
                    : lackedTrait
                            .or(() -> taken.obstacle(place).map(obstacle -> JobReasons.of(obstacle, lastFailure)))
                            .orElse(recovering ? JobReasons.RECOVERING : null);
            return queued(place.job().id(), reason, outlook.start(place, held), taken.at());
        }
    }

    /** A start that has passed since it was projected is taken to be {@code now}. */
    private static LiveJobStatus queued(
            JobId id, @Nullable Reason reason, Optional<Projection.Start> start, Instant now) {
        UnaryOperator<Instant> notPast = time -> time.isBefore(now) ? now : time;
        return new LiveJobStatus(
                id.value(),
                JobState.QUEUED,
                reason,
                start.map(Projection.Start::expected).map(notPast).orElse(null),
                start.map(Projection.Start::latest).map(notPast).orElse(null),
                null,
                null);
    }

    /**
     * What would become of a job that arrived now, and were held for {@code after} and its {@code notBefore}. It has no reason
     * if it would start at once, or would be held.
     */
    public Supplier<LiveJobStatus> dryRun(DryRun.Question question) {
        JobSubmitted submission = question.job();
        TrackedJob tried = tracked(question);
        if (recovery.blocksAllWork() || records.restore().holds(tried)) {
            return notYetKnown(submission, new Reason(JobReasons.RESTORED, recovery.waitMessage()));
        } else if (!monitor.haveAllReported()) {
            return notYetKnown(submission, JobReasons.RECOVERING);
        }
        List<Job> onTheirWay = question.latest().stream()
                .filter(sent -> records.findJob(sent.job().jobId()).isEmpty())
                .map(sent -> tracked(sent).forScheduler(Set.of()))
                .toList();
        Job job = tried.forScheduler(Set.of());
        Optional<Change> arrival = arrivalOf(submission, job, question.after());
        if (arrival.isEmpty()) {
            return () -> LiveJobStatus.unplanned(submission.jobId());
        }
        // A job that has just been accepted is tried too, and may be here already.
        List<JobId> itself = Stream.concat(
                        Stream.of(submission.jobId()), records.held().membersOf(submission.jobId()).stream())
                .map(JobId::new)
                .toList();
        Optional<Reason> lackedTrait = lackedTrait(job);
        PoolSnapshot taken = snapshot();
        return () -> {
            PoolState trial = taken.after(onTheirWay, arrival.get(), itself);
            DeadlineRisks risks = DeadlineRisks.ofTrial(tried, trial, taken.at());
            WaitingLine.Place place = trial.place(job.id()).orElse(null);
            if (place == null) {
                Instant now = submission.submittedAt();
                return new LiveJobStatus(submission.jobId(), JobState.QUEUED, null, now, now, null, null)
                        .withDeadlineRisk(risks.given(Outlook.NONE).get(submission.jobId()));
            }
            boolean quick = projections
                    .await(taken, JOB_TIMEOUT)
                    .filter(entry -> !entry.isSlow())
                    .isPresent();
            Reason reason = arrival.get() instanceof Change.JobHeld
                    ? null
                    : lackedTrait
                            .or(() -> new WaitReasons(trial).of(job).map(obstacle -> JobReasons.of(obstacle, "")))
                            .orElse(null);
            Projection projection = quick ? new Projection(trial) : Projection.rough(trial);
            return queued(job.id(), reason, projection.start(place, false), taken.at())
                    .withDeadlineRisk(risks.given(Outlook.of(projection, false)).get(submission.jobId()));
        };
    }

    private Supplier<LiveJobStatus> notYetKnown(JobSubmitted job, Reason reason) {
        var status = new LiveJobStatus(job.jobId(), JobState.QUEUED, reason, null, null, null, null);
        return () -> status;
    }

    private static TrackedJob tracked(DryRun.Question question) {
        return TrackedJob.of(question.job(), null).with(new JobForecast(question.estimate(), question.curve(), 0));
    }

    /** Empty if the job would wait for one that the scheduler does not plan for. */
    private Optional<Change> arrivalOf(JobSubmitted submission, Job job, List<String> after) {
        if (after.isEmpty() && !submission.agesFrom().isAfter(submission.submittedAt())) {
            return Optional.of(new Change.JobQueued(job));
        }
        List<JobId> awaited = after.stream()
                .flatMap(id -> records.held().sizeOf(id) > 0 ? records.held().membersOf(id).stream() : Stream.of(id))
                .map(JobId::new)
                .toList();
        return awaited.stream()
                        .allMatch(id -> state.inventory().run(id) != null
                                || state.place(id).isPresent())
                ? Optional.of(new Change.JobHeld(job, awaited, 0))
                : Optional.empty();
    }

    private LiveJobStatus running(TrackedJob job) {
        LaunchedAttempt launch = requireNonNull(job.launch());
        var id = new AttemptId(job.id(), launch.number());
        Function<String, Optional<HostReport.Work>> workOn = name ->
                records.hosts().find(name).flatMap(host -> host.observed().work(id));
        Optional<Reason> preparing = launch.members().stream()
                .filter(member -> job.state() == JobState.STARTING && member.startedAt() == null)
                .flatMap(member -> workOn
                        .apply(member.host())
                        .map(HostReport.Work::progress)
                        .map(progress -> new Reason("preparing", progress + " on " + member.host()))
                        .stream())
                .findFirst();
        Run run = state.inventory().run(new JobId(job.id()));
        return new LiveJobStatus(
                job.id(),
                job.state(),
                preparing
                        .or(() -> Optional.ofNullable(JobReasons.of(job)))
                        .or(() -> silentHostOf(launch))
                        .orElse(null),
                null,
                null,
                run == null ? null : run.expectedEnd(clock.instant()),
                launch.attempt(
                        workOn.andThen(work -> work.map(HostReport.Work::telemetry)),
                        StallDetector.lastedFor(records, job, StallKind.IDLE).orElse(null)));
    }

    /** The running jobs whose GPUs are all idle, with how long they have been. Replicas are left out. */
    public Map<String, Duration> idleJobs() {
        Map<String, Duration> idle = new HashMap<>();
        records.hosts().all().stream()
                .flatMap(host -> host.attempts().stream())
                .map(AttemptId::jobId)
                .distinct()
                .map(records::job)
                .filter(job -> !job.isReplica())
                .forEach(job -> StallDetector.lastedFor(records, job, StallKind.IDLE)
                        .ifPresent(time -> idle.put(job.id(), time)));
        return idle;
    }

    private Optional<Reason> silentHostOf(LaunchedAttempt launch) {
        return launch.members().stream()
                .filter(member -> member.end() == null)
                .map(member -> records.hosts().get(member.host()))
                .flatMap(host -> host
                        .record()
                        .whyWorkIsKept()
                        .map(why -> new Reason("host_silent", host.name() + " is silent: " + why))
                        .stream())
                .findFirst();
    }

    public Supplier<GridView> grid(GridQuery query) {
        PoolSnapshot taken = snapshot();
        List<GridView.Service> served = services.inGrid(taken.at(), query.step(), Projection.ROWS, this::gpusOf);
        Supplier<List<GridView.Ended>> past = recentAttempts.within(query.past(), taken.at(), records.hosts());
        return () -> projections
                .await(taken, GRID_TIMEOUT)
                .map(entry -> entry.of().grid(entry.projection(), query, served, past.get()))
                .orElseGet(() -> taken.grid(taken.rough(), query, served, past.get()));
    }

    private List<Integer> gpusOf(String replica) {
        Run run = state.inventory().run(new JobId(replica));
        return run == null ? List.of() : state.inventory().sizes().numbers(run.block());
    }

    public List<HostView> hosts() {
        String restoreReason = recovery.waitMessage();
        return records.hosts().all().stream()
                .map(host -> HostViews.of(host, records, state, restoreReason, clock.instant()))
                .toList();
    }

    public PoolSample sample() {
        return PoolSample.of(records, state, hosts(), services.loads(), idleJobs(), deadlinesAtRisk, clock.instant());
    }

    public Optional<HostView> host(String name) {
        return records.hosts()
                .find(name)
                .map(host -> HostViews.of(host, records, state, recovery.waitMessage(), clock.instant()));
    }
}
