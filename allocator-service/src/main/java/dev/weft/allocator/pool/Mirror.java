package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Memory;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Keeps the scheduler's state in step with a pool's jobs and hosts. */
final class Mirror {
    /** After this a job takes a host on which its launch failed, rather than wait longer for another. */
    static final Duration AVOID_FOR = Duration.ofMinutes(10);

    /** Replicas begin to leave a host this long before its drain: time for a slow successor to start, and for replies to end. */
    private static final Duration REPLICAS_NOTICE = Duration.ofMinutes(20);

    private final InstantSource clock;

    /** The queued jobs that are backing off, avoiding hosts or held since a restore, all of which end with no event of theirs. */
    private final Map<String, TrackedJob> setBack = new LinkedHashMap<>();

    private final Map<Integer, Host> shownHosts = new HashMap<>();
    private final PoolState state;
    private final CheckpointWatch checkpoints;
    private final RestoreState restore;
    private PoolRules rules;
    private boolean backOffsChanged;
    private boolean changed;
    private long events;

    Mirror(InstantSource clock, PoolRules rules, CheckpointWatch checkpoints, RestoreState restore) {
        this.restore = restore;
        this.checkpoints = checkpoints;
        this.rules = rules;
        this.clock = clock;
        state = new PoolState(clock, null);
    }

    /** Shows a pool as it was stored. */
    void open(Roster hosts, Collection<TrackedJob> jobs, HeldJobs held, Memory memory) {
        showRules();
        hosts.all().forEach(this::show);
        jobs.stream()
                .sorted(Comparator.comparing(job -> job.submission().submittedAt()))
                .forEach(job -> restore(job, hosts));
        showHeld(held);
        state.restore(memory);
    }

    /** An attempt that also ran on other hosts keeps its GPUs there until they have stopped it. */
    void remove(TrackedHost host, Roster hosts, Function<String, TrackedJob> jobs) {
        for (Run run : List.copyOf(state.inventory().runsOn(host.id()))) {
            restore(jobs.apply(run.job().id().value()), hosts);
        }
        shownHosts.remove(host.id());
        apply(new Change.HostRemoved(host.id()));
    }

    /** Takes the job out of the scheduler's state, so that it can be {@link #restore restored} in another place. */
    void withdraw(TrackedJob job) {
        setBack.remove(job.id());
        apply(new Change.JobLeft(new JobId(job.id())));
    }

    /** Whether no other work holds the GPUs of the job's part. */
    boolean isFree(TrackedJob job, Launch.Member member, Roster hosts) {
        Block.Part part = partOf(job, member, hosts);
        return state.inventory().runsOn(part.host()).stream()
                .noneMatch(run -> run.block().overlaps(part));
    }

    private static Block.Part partOf(TrackedJob job, Launch.Member member, Roster hosts) {
        TrackedHost host = hosts.get(member.host());
        return new Block.Part(
                host.id(),
                job.spec().resources().isolation() == Isolation.EXCLUSIVE
                        ? Block.firstGpus(host.record.gpus().size())
                        : host.record.mask(member.gpus()));
    }

    void restore(TrackedJob job, Roster hosts) {
        Launch launch = job.launch();
        if (launch == null) {
            show(job);
            return;
        }
        Job scheduled = scheduled(job, Set.of());
        List<Block.Part> parts = launch.holders().stream()
                .map(member -> partOf(job, member, hosts))
                .sorted(Comparator.comparingInt(Block.Part::host))
                .toList();
        apply(new Change.JobQueued(scheduled));
        apply(new Change.JobStarted(scheduled.id(), new Block(parts), launch.width(), launch.assignedAt()));
        show(job);
    }

    /** Rules that are no later than those in force are a repeat. */
    void obey(PoolRules next) {
        if (next.revision() > rules.revision()) {
            rules.queues().forEach(share -> apply(new Change.QueueRemoved(share.queue())));
            rules = next;
            showRules();
        }
    }

    private void showRules() {
        apply(new Change.LargeJobHostsChanged(rules.largeJobHosts()));
        for (PoolRules.Share share : rules.queues()) {
            apply(new Change.QueueChanged(new Queue(
                    share.queue(),
                    share.guaranteedGpus(),
                    share.maxGpus() == null ? Queue.NO_CAP : share.maxGpus(),
                    share.maxGpusPerUser() == null ? Queue.NO_CAP : share.maxGpusPerUser(),
                    share.weight(),
                    share.reclaimWithin(),
                    share.strict())));
        }
    }

    PoolRules rules() {
        return rules;
    }

    void show(TrackedHost host) {
        checkpoints.see(host);
        Host scheduled = host.scheduled(restore.bars(host));
        if (!scheduled.equals(shownHosts.put(host.id(), scheduled))) {
            apply(new Change.HostChanged(scheduled));
        }
    }

    void show(TrackedJob job) {
        if (job.state() == JobState.QUEUED) {
            showQueued(job);
            return;
        }
        setBack.remove(job.id());
        if (job.state().hasEnded()) {
            apply(new Change.JobLeft(new JobId(job.id())));
        } else {
            showRunning(job);
        }
    }

    /** Call this before a cycle. A job that was released has by then been shown as queued, and so keeps what it held. */
    void showHeld(HeldJobs held) {
        if (!held.takeChanged() && !backOffsChanged) {
            return;
        }
        backOffsChanged = false;
        Map<JobId, Change.JobHeld> foreseen = Releases.foreseen(held, this::isScheduled);
        state.held().all().stream()
                .map(shown -> shown.job().id())
                .filter(id -> !foreseen.containsKey(id))
                .toList()
                .forEach(id -> apply(new Change.JobLeft(id)));
        foreseen.forEach((id, release) -> {
            if (!release.equals(state.held().get(id))) {
                apply(release);
            }
        });
    }

    private boolean isScheduled(JobId id) {
        return state.inventory().run(id) != null || state.backlog().place(id) != null;
    }

    private void showRunning(TrackedJob job) {
        Job scheduled = scheduled(job, Set.of());
        JobId id = scheduled.id();
        if (!requireNonNull(state.inventory().run(id)).job().equals(scheduled)) {
            apply(new Change.JobRevised(scheduled));
        }
        String cause = requireNonNull(job.launch()).stopCause();
        if (job.stop() == Outcome.CANCELLED && !state.ending().contains(id)) {
            apply(new Change.JobEnding(id));
        } else if (cause != null && !state.stopping().contains(id)) {
            apply(new Change.JobStopped(id, cause));
        }
    }

    private void showQueued(TrackedJob job) {
        var id = new JobId(job.id());
        History.Setback setback = job.history().setback();
        Instant now = clock.instant();
        if (restore.holds(job) || (setback != null && now.isBefore(setback.notBefore()))) {
            setBack.put(job.id(), job);
            if (isScheduled(id)) {
                backOffsChanged = true;
                apply(new Change.JobLeft(id));
            }
            return;
        }
        Set<String> failedOn = job.history().failures().hosts();
        boolean wary = setback != null
                && !failedOn.isEmpty()
                && (job.history().failures().wereAllRefusals()
                        || now.isBefore(setback.notBefore().plus(AVOID_FOR)));
        Set<String> avoided = wary && couldRun(scheduled(job, failedOn)) ? failedOn : hostsToLeave(job);
        if (wary || !avoided.isEmpty()) {
            setBack.put(job.id(), job);
        } else {
            setBack.remove(job.id());
        }
        Job scheduled = scheduled(job, avoided);
        Line.Place place = state.backlog().place(id);
        // A held job whose wait is over is in the backlog already, but cannot start until it is queued.
        if (place == null || state.held().get(id) != null) {
            backOffsChanged |= setback != null;
            apply(new Change.JobQueued(scheduled));
        } else if (!place.job().equals(scheduled)) {
            apply(new Change.JobRevised(scheduled));
        }
    }

    /** For a replica, the hosts whose drain is near, unless no other could hold it. */
    Set<String> hostsToLeave(TrackedJob job) {
        if (ReplicaId.parse(job.id()).isEmpty()) {
            return Set.of();
        }
        Instant now = clock.instant();
        Set<String> closing = state.inventory().hosts().stream()
                .filter(host -> !host.isDrained(now) && host.isDrained(now.plus(REPLICAS_NOTICE)))
                .map(Host::name)
                .collect(Collectors.toSet());
        return closing.isEmpty() || couldRun(job.scheduled(closing)) ? closing : Set.of();
    }

    private Job scheduled(TrackedJob job, Set<String> hostsToAvoid) {
        return checkpoints.tied(job, job.scheduled(hostsToAvoid));
    }

    private boolean couldRun(Job job) {
        if (state.inventory().requiredBy(job.needs()).parts().stream()
                .anyMatch(part -> !job.needs().accepts(state.inventory().host(part.host())))) {
            return false;
        }
        Instant now = clock.instant();
        var sizes = new HostSizes(state.inventory().hosts().stream()
                .filter(job.needs()::accepts)
                .mapToInt(host -> host.working(now).width())
                .toArray());
        return IntStream.of(job.gpus().widths()).anyMatch(sizes::canHold);
    }

    /** Lets in the jobs whose back-off is over. */
    void tick() {
        List.copyOf(setBack.values()).forEach(this::showQueued);
    }

    void apply(Change change) {
        state.apply(change);
        changed = true;
        if (!(change instanceof Change.Planned || change instanceof Change.PlanSuggested)) {
            events++;
        }
    }

    /** Whether the scheduler's state has changed since this was last asked. */
    boolean takeChanged() {
        boolean taken = changed;
        changed = false;
        return taken;
    }

    /** How often the pool has changed, other than in what is planned for it. */
    long events() {
        return events;
    }

    PoolState state() {
        return state;
    }
}
