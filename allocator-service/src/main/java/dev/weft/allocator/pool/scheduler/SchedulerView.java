package dev.weft.allocator.pool.scheduler;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.HeldJobIndex;
import dev.weft.allocator.pool.records.RecordListener;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.StoredSchedulerState;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The scheduler's state of a pool, derived from the pool's records and updated with each change to them. All that it
 * holds beyond the records is the scheduler's own memory: its claims, promises and plan, and recent usage.
 */
public final class SchedulerView implements RecordListener {
    /** After this long a job takes a host on which its launch failed, rather than wait longer for another. */
    public static final Duration AVOID_FOR = Duration.ofMinutes(10);

    /**
     * Replicas begin to leave a host this long before its drain: time for a slow successor to start, and for replies to
     * end.
     */
    private static final Duration REPLICA_DRAIN_LEAD_TIME = Duration.ofMinutes(20);

    /** The longest that a deadline is left unplanned for want of the forecast service's estimate. */
    private static final Duration ESTIMATE_WAIT = Duration.ofSeconds(10);

    private final RecordReader records;
    private final InstantSource clock;
    private final PoolState state;

    /**
     * Queued jobs that are backing off, avoiding hosts, waiting for an estimate or held since a restore. No change of
     * the job marks the end of that.
     */
    private final Map<String, TrackedJob> jobsToRecheck = new LinkedHashMap<>();

    private final Map<String, Instant> estimateDue = new HashMap<>();
    private final Map<Integer, Host> shownHosts = new HashMap<>();
    private long shownHeldChanges;
    private boolean backOffsChanged;
    private boolean changed;
    private long changeCount;

    public SchedulerView(RecordReader records, InstantSource clock) {
        this.records = records;
        this.clock = clock;
        state = new PoolState(clock, null);
    }

    /**
     * Builds the view of a pool that was just loaded. Jobs that were submitted at the same time keep the order of the
     * list.
     */
    public void load(List<TrackedJob> storedJobs, StoredSchedulerState memory) {
        showRules();
        records.hosts().all().forEach(this::hostChanged);
        storedJobs.stream()
                .sorted(Comparator.comparing(job -> job.submission().submittedAt()))
                .forEach(this::jobChanged);
        showHeldJobs();
        state.restore(memory);
    }

    /** Call this before a cycle. It shows the jobs whose back-off is over, and the held jobs. */
    public void refresh() {
        List.copyOf(jobsToRecheck.values()).forEach(this::showQueued);
        showHeldJobs();
    }

    @Override
    public void rulesChanged(PoolRules previous) {
        previous.queues().forEach(share -> apply(new Change.QueueRemoved(share.queue())));
        showRules();
    }

    private void showRules() {
        PoolRules rules = records.rules();
        apply(new Change.PoolRulesChanged(rules.largeJobHosts(), rules.contiguous()));
        for (PoolRules.Share share : rules.queues()) {
            apply(new Change.QueueChanged(new Queue(
                    share.queue(),
                    share.guaranteedGpus(),
                    share.maxGpus() == null ? Queue.NO_CAP : share.maxGpus(),
                    share.maxGpusPerUser() == null ? Queue.NO_CAP : share.maxGpusPerUser(),
                    share.weight(),
                    share.reclaimWithin(),
                    share.strict(),
                    // Until admission has sent the limit after an upgrade, a deadline raises no priority.
                    share.maxPriority() == null ? 1 : share.maxPriority())));
        }
    }

    @Override
    public void hostChanged(TrackedHost host) {
        Host scheduled = host.forScheduler(records.restore().blocks(host));
        if (!scheduled.equals(shownHosts.put(host.id(), scheduled))) {
            apply(new Change.HostChanged(scheduled));
        }
    }

    @Override
    public void hostRemoved(TrackedHost host) {
        shownHosts.remove(host.id());
        apply(new Change.HostRemoved(host.id()));
    }

    @Override
    public void jobChanged(TrackedJob job) {
        if (job.state() == JobState.QUEUED) {
            showQueued(job);
        } else if (job.state().hasEnded()) {
            jobWithdrawn(job);
        } else {
            jobsToRecheck.remove(job.id());
            showRunning(job, requireNonNull(job.launch()));
        }
    }

    @Override
    public void jobWithdrawn(TrackedJob job) {
        estimateDue.remove(job.id());
        jobsToRecheck.remove(job.id());
        apply(new Change.JobLeft(new JobId(job.id())));
    }

    /**
     * A job that was released has been shown as queued by now, so it keeps the GPUs that were claimed for it while it
     * was held.
     */
    private void showHeldJobs() {
        HeldJobIndex held = records.held();
        if (held.changeCount() == shownHeldChanges && !backOffsChanged) {
            return;
        }
        shownHeldChanges = held.changeCount();
        backOffsChanged = false;
        Map<JobId, Change.JobHeld> plannable = ReleaseConditions.plannable(held, this::isScheduled);
        state.held().all().stream()
                .map(shown -> shown.job().id())
                .filter(id -> !plannable.containsKey(id))
                .toList()
                .forEach(id -> apply(new Change.JobLeft(id)));
        plannable.forEach((id, release) -> {
            if (!release.equals(state.held().get(id))) {
                apply(release);
            }
        });
    }

    private boolean isScheduled(JobId id) {
        return state.inventory().run(id) != null || state.backlog().place(id) != null;
    }

    private void showRunning(TrackedJob job, LaunchedAttempt launch) {
        Job scheduled = scheduled(job, Set.of());
        JobId id = scheduled.id();
        var block = new Block(launch.holders().stream()
                .map(member -> records.hosts().get(member.host()).gpusHeldBy(job, member))
                .sorted(Comparator.comparingInt(Block.Part::host))
                .toList());
        Run run = state.inventory().run(id);
        // An attempt's block shrinks when one of its hosts is removed. It keeps the rest until the other hosts have
        // stopped it.
        if (run == null || !run.block().equals(block)) {
            if (state.backlog().place(id) == null) {
                apply(new Change.JobQueued(scheduled));
            }
            apply(new Change.JobStarted(id, block, launch.width(), launch.assignedAt()));
        }
        if (!requireNonNull(state.inventory().run(id)).job().equals(scheduled)) {
            apply(new Change.JobRevised(scheduled));
        }
        String cause = launch.stopCause();
        boolean ends = job.stop() == Outcome.CANCELLED || launch.stallStop() != null;
        if (ends && !state.ending().contains(id)) {
            apply(new Change.JobEnding(id));
        } else if (cause != null && !state.stopping().contains(id)) {
            apply(new Change.JobStopped(id, cause));
        }
    }

    private void showQueued(TrackedJob job) {
        var id = new JobId(job.id());
        JobHistory.RetryBackoff setback = job.history().setback();
        Instant now = clock.instant();
        if (records.restore().holds(job) || (setback != null && now.isBefore(setback.notBefore()))) {
            jobsToRecheck.put(job.id(), job);
            if (isScheduled(id)) {
                backOffsChanged = true;
                apply(new Change.JobLeft(id));
            }
            return;
        }
        Set<String> failedOn = job.history().failures().hosts();
        boolean avoidsFailedHosts = setback != null
                && !failedOn.isEmpty()
                && (job.history().failures().wereAllRefusals()
                        || now.isBefore(setback.notBefore().plus(AVOID_FOR)));
        Set<String> avoided = avoidsFailedHosts && couldRun(scheduled(job, failedOn)) ? failedOn : hostsToLeave(job);
        boolean awaitsEstimate = deadlineAwaitsEstimate(job, now);
        if (avoidsFailedHosts || !avoided.isEmpty() || awaitsEstimate) {
            jobsToRecheck.put(job.id(), job);
        } else {
            jobsToRecheck.remove(job.id());
        }
        Job scheduled = awaitsEstimate ? scheduled(job, avoided).withFinishBy(null) : scheduled(job, avoided);
        WaitingLine.Place place = state.backlog().place(id);
        // A held job whose wait is over is in the backlog already, but cannot start until it is queued.
        if (place == null || state.held().get(id) != null) {
            backOffsChanged |= setback != null;
            apply(new Change.JobQueued(scheduled));
        } else if (!place.job().equals(scheduled)) {
            apply(new Change.JobRevised(scheduled));
        }
    }

    /**
     * A job's estimate comes a moment after the job. On the wide default that stands in for it, nearly every deadline would
     * be urgent: the job would stop spot jobs, and never yield again.
     */
    private boolean deadlineAwaitsEstimate(TrackedJob job, Instant now) {
        return job.progress().estimateRevision() == null
                && job.finishBy() != null
                && job.spec().policy().timeLimit() == null
                && job.spec().resources().gpus().max() > 0
                && now.isBefore(estimateDue.computeIfAbsent(job.id(), id -> now.plus(ESTIMATE_WAIT)));
    }

    /**
     * The hosts that a replica should avoid because they are about to be drained. Empty for a job, and if no other host
     * could hold the replica.
     */
    public Set<String> hostsToLeave(TrackedJob job) {
        if (ReplicaId.parse(job.id()).isEmpty()) {
            return Set.of();
        }
        Instant now = clock.instant();
        Set<String> draining = state.inventory().hosts().stream()
                .filter(host -> !host.isDrained(now) && host.isDrained(now.plus(REPLICA_DRAIN_LEAD_TIME)))
                .map(Host::name)
                .collect(Collectors.toSet());
        return draining.isEmpty() || couldRun(job.forScheduler(draining)) ? draining : Set.of();
    }

    private Job scheduled(TrackedJob job, Set<String> hostsToAvoid) {
        return records.checkpoints().restrictToReaders(job, job.forScheduler(hostsToAvoid));
    }

    private boolean couldRun(Job job) {
        if (state.inventory().requiredBy(job.needs()).parts().stream()
                .anyMatch(part -> !job.needs().accepts(state.inventory().host(part.host())))) {
            return false;
        }
        Instant now = clock.instant();
        if (job.isCpuOnly()) {
            return state.inventory().hosts().stream()
                    .filter(job.needs()::accepts)
                    .filter(host -> host.reachable() && !host.isDrained(now))
                    .filter(host -> host.gpus() == 0 || host.usable() != 0)
                    .anyMatch(host -> HostRoom.fitsBeside(job, host, List.of()));
        }
        var sizes = new HostSizes(state.inventory().hosts().stream()
                .filter(job.needs()::accepts)
                .mapToInt(host -> host.working(now).width())
                .toArray());
        return IntStream.of(job.gpus().widths()).anyMatch(sizes::canHold);
    }

    /** Reserves GPUs for what a service will need. */
    public void showService(Service service) {
        if (!state.services().contains(service)) {
            apply(new Change.ServiceChanged(service));
        }
    }

    public void removeService(String name) {
        if (state.service(name) != null) {
            apply(new Change.ServiceRemoved(name));
        }
    }

    /** Keeps the scheduler's claims, promises and plan for its next cycle. They change no job or host. */
    public void keepPlan(Change.Planned plan) {
        apply(plan);
    }

    public void suggestPlan(List<PlannedStart> plan) {
        apply(new Change.PlanSuggested(plan));
    }

    private void apply(Change change) {
        state.apply(change);
        changed = true;
        if (!(change instanceof Change.Planned || change instanceof Change.PlanSuggested)) {
            changeCount++;
        }
    }

    /** Whether the scheduler's state has changed since this was last asked. */
    public boolean takeChanged() {
        boolean taken = changed;
        changed = false;
        return taken;
    }

    /** Counts the changes to the state, other than to its plan. */
    public long changeCount() {
        return changeCount;
    }

    /** For reading and copying. Only this class applies changes to it. */
    public PoolState state() {
        return state;
    }
}
