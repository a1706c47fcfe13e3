package dev.weft.allocator.pool;

import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.monitoring.Evictor;
import dev.weft.allocator.pool.monitoring.GpuTimePublisher;
import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.allocator.pool.queries.RecentAttempts;
import dev.weft.allocator.pool.records.HeldJobIndex;
import dev.weft.allocator.pool.records.HostRegistry;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RecordChanges;
import dev.weft.allocator.pool.records.RestoreState;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.allocator.pool.services.ReplicaJobs;
import dev.weft.allocator.pool.services.ServiceManager;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.TimeLimitRequested;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pool under its leader. Events are passed to it one by one, and {@link #cycle} then plans once for all of them.
 *
 * <p>Changes flow one way. An event or a decision of the scheduler changes the {@link PoolRecords}, and the {@link
 * SchedulerView} follows the records.
 */
public final class Pool {
    private static final Logger LOG = LoggerFactory.getLogger(Pool.class);

    /**
     * A job can become able to start with no event, as when a running job outlasts its estimate. So an idle pool
     * replans too.
     */
    private static final Duration IDLE_REPLAN = Duration.ofSeconds(30);

    private final PoolRecords records;
    private final SchedulerView view;
    private final InstantSource clock;
    private final CycleListener listener;
    private final DecisionApplier decisions;
    private final HostMonitor hosts;
    private final GpuTimePublisher gpuTime;
    private final RestoreRecovery recovery;
    private final ServiceManager services;
    private final PoolQueries queries;
    private final PlanRefinement refinement;
    private final DeadlineWatch deadlines;
    private boolean planDue = true;
    private Instant lastPlanned = Instant.EPOCH;
    private StoredSchedulerState storedMemory;
    private long storedRulesRevision;

    /** {@code restorePoint} is null for a stack that was never restored. */
    public Pool(
            StoredPool stored,
            long epoch,
            @Nullable RestorePoint restorePoint,
            SilenceLimits limits,
            CycleListener listener,
            InstantSource clock) {
        this.clock = clock;
        this.listener = listener;
        var restore = new RestoreState(restorePoint);
        var registry = new HostRegistry(stored.name(), epoch, restore, stored.hosts(), stored.lastDismissal());
        records =
                new PoolRecords(stored.name(), stored.rules(), restore, registry, stored.jobs(), stored.held(), clock);
        view = new SchedulerView(records, clock);
        view.load(stored.jobs(), stored.memory());
        storedMemory = view.state().memory();
        storedRulesRevision = stored.rules().revision();
        var replicas = new ReplicaJobs(records, view, clock);
        var recentAttempts = new RecentAttempts();
        Stream.of(view, replicas, recentAttempts).forEach(records::addListener);

        decisions = new DecisionApplier(records, view, listener, clock);
        services = new ServiceManager(stored.services(), replicas, epoch, clock);
        recovery = new RestoreRecovery(records, services, clock);
        hosts = new HostMonitor(records, view, recovery, limits, clock);
        gpuTime = new GpuTimePublisher(records);
        queries = new PoolQueries(records, view.state(), recentAttempts, hosts, recovery, services, clock);
        refinement = new PlanRefinement(stored.name(), view);
        deadlines = new DeadlineWatch(records, queries, hosts, recovery, clock);
        records.addListener(deadlines);
    }

    /** False for a job that has ended, as for one that has not arrived. */
    public boolean has(String jobId) {
        return records.findJob(jobId).isPresent();
    }

    public void submit(JobSubmitted submission) {
        records.add(TrackedJob.of(submission, null));
        recovery.submitted(submission);
    }

    /** The job must not have been submitted or cancelled before. Its submission ends the hold. */
    public void hold(JobHeld job) {
        records.hold(job);
    }

    /** Forgets a held job that will never be released. */
    public void cancelHeld(String jobId) {
        records.endHold(jobId);
    }

    public void apply(PoolRules rules) {
        records.update(rules);
    }

    /** A deleted pool stays loaded and stored, so that an older message cannot create it again. */
    public boolean isDeleted() {
        return records.rules().deleted() && records.hosts().all().isEmpty();
    }

    public void cancel(String jobId) {
        records.findJob(jobId).ifPresent(job -> records.update(job.cancelled()));
    }

    /** The change comes after its job's submission on the same topic, so a job that is not here has ended. */
    public void apply(PriorityChanged change) {
        records.findJob(change.jobId()).ifPresent(job -> records.update(job.with(change)));
    }

    public void apply(DeadlineChanged change) {
        records.findJob(change.jobId()).ifPresent(job -> {
            TrackedJob changed = job.with(change);
            records.update(changed);
            if ((job.finishBy() == null) != (changed.finishBy() == null)) {
                hosts.timeLimits().estimateAgain(changed);
            }
        });
    }

    public void apply(TimeLimitRequested request) {
        hosts.timeLimits().decide(request);
    }

    public void estimate(String jobId, JobForecast forecast) {
        records.estimate(jobId, forecast);
    }

    public void confirmRestore() {
        records.confirmRestore();
    }

    /** Replans if anything has changed, and returns all that must be stored and sent since the last call. */
    public PoolWrites cycle() {
        recovery.step();
        records.refreshCheckpoints();
        view.refresh();
        boolean mayPlace = hosts.haveAllReported();
        if (mayPlace) {
            Evictor.evictDue(records, clock.instant());
        }
        ServiceManager.Changes serviceChanges = services.step(mayPlace);
        if (view.takeChanged() || clock.instant().isAfter(lastPlanned.plus(IDLE_REPLAN)) || aDrainFellDue()) {
            planDue = true;
            queries.invalidate();
        }
        if (planDue && mayPlace) {
            plan();
        }
        gpuTime.publishIfDue(clock.instant());
        return takeWrites(serviceChanges);
    }

    private boolean aDrainFellDue() {
        Instant now = clock.instant();
        return view.state().inventory().hosts().stream()
                .anyMatch(host -> host.isDrained(now) && !host.isDrained(lastPlanned));
    }

    private void plan() {
        lastPlanned = clock.instant();
        decide().forEach(decisions::apply);
        if (!isDeleted()) {
            listener.planned(records.pool(), Duration.between(lastPlanned, clock.instant()));
        }
        // The scheduler's own decisions are no reason to plan again.
        view.takeChanged();
        queries.invalidate();
        planDue = false;
    }

    private List<Change.Decision> decide() {
        try {
            return Scheduler.decide(view.state());
        } catch (RuntimeException refused) {
            // The cycle's events must still be stored, or a bug in the planner would lose jobs.
            LOG.error("the plan for pool {} is not acted on", records.pool(), refused);
            listener.refused(records.pool());
            return List.of();
        }
    }

    private PoolWrites takeWrites(ServiceManager.Changes serviceChanges) {
        List<Message> messages = new ArrayList<>();
        RecordChanges changes = records.takeChanges(messages);
        messages.addAll(serviceChanges.messages());
        StoredSchedulerState memory = view.state().memory();
        PoolRules rules = records.rules();
        boolean poolRowChanged = !memory.equals(storedMemory)
                || rules.revision() != storedRulesRevision
                || !changes.removedHosts().isEmpty();
        storedMemory = memory;
        storedRulesRevision = rules.revision();
        return new PoolWrites(
                records.pool(),
                poolRowChanged,
                memory,
                rules,
                records.hosts().lastDismissal(),
                changes,
                serviceChanges.records(),
                messages);
    }

    PoolState schedulerState() {
        return view.state();
    }

    HeldJobIndex held() {
        return records.held();
    }

    public HostMonitor hosts() {
        return hosts;
    }

    public RestoreRecovery recovery() {
        return recovery;
    }

    public ServiceManager services() {
        return services;
    }

    public PoolQueries queries() {
        return queries;
    }

    public DeadlineWatch deadlines() {
        return deadlines;
    }

    public PlanRefinement refinement() {
        return refinement;
    }
}
