package dev.weft.allocator.pool.records;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.RetryRules;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The one owner of a pool's jobs, hosts and rules. Every change to them is made here, which updates the hosts'
 * assignment sets, notes what must be stored and sent, and tells the listeners.
 */
public final class PoolRecords implements RecordReader {
    private final String pool;
    private final InstantSource clock;
    private final RestoreState restore;
    private final HostRegistry hosts;
    private final Map<String, TrackedJob> jobs = new HashMap<>();
    private final HeldJobIndex held = new HeldJobIndex(jobs::containsKey);
    private final CheckpointTracker checkpoints = new CheckpointTracker();
    private final CheckpointReminders reminders = new CheckpointReminders(checkpoints);
    private final List<RecordListener> listeners = new ArrayList<>();
    private PoolRules rules;

    // What has happened since the last call of takeChanges.
    private final Map<String, TrackedJob> changedJobs = new LinkedHashMap<>();
    private final Set<String> newJobs = new HashSet<>();
    private final Set<String> jobsToPublish = new HashSet<>();
    private final Set<String> changedHolds = new TreeSet<>();
    private final List<Message> otherMessages = new ArrayList<>();

    public PoolRecords(
            String pool,
            PoolRules rules,
            RestoreState restore,
            HostRegistry hosts,
            List<TrackedJob> storedJobs,
            List<JobHeld> storedHolds,
            InstantSource clock) {
        this.pool = pool;
        this.rules = rules;
        this.restore = restore;
        this.hosts = hosts;
        this.clock = clock;
        hosts.all().forEach(checkpoints::updateHost);
        storedHolds.forEach(held::add);
        for (TrackedJob job : storedJobs) {
            jobs.put(job.id(), job);
            held.addToArray(job.id());
            attemptsByHost(job).forEach((host, attempt) -> hosts.get(host).assign(attempt));
        }
    }

    public void addListener(RecordListener listener) {
        listeners.add(listener);
    }

    /** Rules whose revision is not above the current one are a repeated message, and are ignored. */
    public void update(PoolRules next) {
        PoolRules previous = rules;
        if (next.revision() > previous.revision()) {
            rules = next;
            listeners.forEach(listener -> listener.rulesChanged(previous));
        }
    }

    public void hold(JobHeld job) {
        if (held.add(job)) {
            changedHolds.add(job.jobId());
        }
    }

    /** Does nothing for a job that is not held. */
    public void endHold(String jobId) {
        if (held.remove(jobId)) {
            changedHolds.add(jobId);
        }
    }

    public void add(TrackedJob job) {
        endHold(job.id());
        jobs.put(job.id(), job);
        held.addToArray(job.id());
        newJobs.add(job.id());
        changedJobs.put(job.id(), job);
        notifyChanged(job);
    }

    /** The job may be held or submitted. */
    public void estimate(String jobId, JobForecast forecast) {
        held.estimate(jobId, forecast);
        findJob(jobId).ifPresent(job -> update(job.with(forecast)));
    }

    /** Replaces the job's record. If that ends its attempt and another is allowed, the job is queued again. */
    public void update(TrackedJob next) {
        put(checkpoints.withReportedSaves(job(next.id()), next));
    }

    /**
     * Replaces the records of jobs that may have moved on by several attempts. All of them give up their GPUs first,
     * since each may now run on GPUs that another had.
     */
    public void replaceAll(List<TrackedJob> replacements) {
        replacements.forEach(job -> listeners.forEach(listener -> listener.jobWithdrawn(job)));
        replacements.forEach(this::put);
    }

    private void put(TrackedJob next) {
        TrackedJob job = RetryRules.requeueIfAllowed(next, clock.instant());
        TrackedJob before = requireNonNull(jobs.put(job.id(), job));
        if (job.progress().equals(before.progress())) {
            return;
        }
        changedJobs.put(job.id(), job);
        if (job.progress().revision() != before.progress().revision()) {
            jobsToPublish.add(job.id());
        }
        if (before.hasLiveAttempt() && next.launch() != null && next.launch().hasEnded()) {
            listeners.forEach(listener -> listener.attemptEnded(next));
        }
        updateSets(before, job);
        notifyChanged(job);
        if (job.state().hasEnded()) {
            jobs.remove(job.id());
            held.removeFromArray(job.id());
        }
    }

    private void updateSets(TrackedJob before, TrackedJob job) {
        Map<String, AttemptId> wanted = attemptsByHost(job);
        for (String name : attemptsByHost(before).keySet()) {
            if (!wanted.containsKey(name)) {
                TrackedHost host = hosts.get(name);
                host.unassign(job.id());
                hosts.sendSet(host);
                notifyChanged(host);
            }
        }
        boolean instructionsChanged =
                job.stop() != before.stop() || !saveSchedule(job).equals(saveSchedule(before));
        wanted.forEach((name, attempt) -> {
            TrackedHost host = hosts.get(name);
            if (host.assign(attempt) || instructionsChanged) {
                hosts.sendSet(host);
            }
        });
    }

    /** The job's current attempt, for each host whose part of it has not ended. */
    private static Map<String, AttemptId> attemptsByHost(TrackedJob job) {
        Map<String, AttemptId> attempts = new LinkedHashMap<>();
        LaunchedAttempt launch = job.launch();
        if (launch != null) {
            var id = new AttemptId(job.id(), launch.number());
            launch.members().stream()
                    .filter(member -> member.end() == null)
                    .forEach(member -> attempts.put(member.host(), id));
        }
        return attempts;
    }

    private static Optional<AssignmentSet.CheckpointSchedule> saveSchedule(TrackedJob job) {
        return Optional.ofNullable(job.launch()).map(LaunchedAttempt::checkpoints);
    }

    public TrackedHost register(HostReport report) {
        TrackedHost host = hosts.register(report);
        notifyChanged(host);
        return host;
    }

    public void update(TrackedHost host, HostRecord record) {
        hosts.update(host, record);
        notifyChanged(host);
    }

    /**
     * The host's parts of all attempts must have ended.
     *
     * @param moved true if it joined another pool, and false if an admin deleted it. A host that moved still has its
     *     checkpoint folder, so jobs that saved there go on waiting for it.
     */
    public void remove(TrackedHost host, boolean moved) {
        for (TrackedJob job : List.copyOf(jobs.values())) {
            LaunchedAttempt launch = job.launch();
            if (launch != null && launch.hosts().contains(host.name())) {
                update(job.with(launch.with(launch.on(host.name()).withoutHost(clock.instant()))));
            }
        }
        hosts.remove(host, moved);
        listeners.forEach(listener -> listener.hostRemoved(host));
        if (!moved) {
            cooperativeJobs()
                    .forEach(job -> checkpoints.afterDeleting(host, job).ifPresent(this::update));
        }
        checkpoints.removeHost(host);
        reminders.removeHost(host);
    }

    /** Sends the host its whole assignment set with the next write, and returns the version that the set will have. */
    public SetVersion sendSet(TrackedHost host) {
        return hosts.sendSet(host);
    }

    /** As {@link #sendSet}, with a version above one that the host got from elsewhere. */
    public void sendSetAbove(TrackedHost host, SetVersion applied) {
        host.setRecord(host.record().with(applied.next(applied.epoch())));
        hosts.sendSet(host);
    }

    public void confirmRestore() {
        if (restore.isUnconfirmed()) {
            restore.confirm();
            hosts.all().forEach(this::notifyChanged);
        }
    }

    /**
     * Call this before a cycle. However many hosts have changed since the last, each job's checkpoint is looked at
     * once.
     */
    public void refreshCheckpoints() {
        if (checkpoints.takeHostsChanged()) {
            cooperativeJobs().forEach(this::notifyChanged);
        }
        if (reminders.areDue(clock.instant())) {
            reminders.renew(cooperativeJobs(), hosts, clock.instant());
        }
    }

    private List<TrackedJob> cooperativeJobs() {
        return jobs.values().stream()
                .filter(job -> job.spec().policy().cooperates())
                .toList();
    }

    private void notifyChanged(TrackedJob job) {
        listeners.forEach(listener -> listener.jobChanged(job));
    }

    private void notifyChanged(TrackedHost host) {
        checkpoints.updateHost(host);
        listeners.forEach(listener -> listener.hostChanged(host));
    }

    /** Sends the message with the next write. */
    public void send(Message message) {
        otherMessages.add(message);
    }

    /** Returns what has changed since the last call, and adds the messages that announce it to {@code messages}. */
    public RecordChanges takeChanges(List<Message> messages) {
        List<HostRecord> changedHosts = hosts.takeChanged(this::job, reminders::awaitedOn, messages);
        messages.addAll(otherMessages);
        changedJobs.values().stream()
                .filter(job -> jobsToPublish.contains(job.id()))
                .<Message>flatMap(job -> job.isReplica() ? job.replicaStatus().stream() : Stream.of(job.status()))
                .forEach(messages::add);
        var changes = new RecordChanges(
                hosts.takeRemoved(),
                changedHosts,
                changedJobs.values().stream()
                        .filter(job -> newJobs.contains(job.id()))
                        .toList(),
                changedJobs.values().stream()
                        .filter(job -> !newJobs.contains(job.id()))
                        .toList(),
                changedHolds.stream().flatMap(id -> held.find(id).stream()).toList(),
                changedHolds.stream().filter(id -> held.find(id).isEmpty()).toList());
        changedJobs.clear();
        Stream.of(newJobs, jobsToPublish, changedHolds, otherMessages).forEach(Collection::clear);
        return changes;
    }

    @Override
    public String pool() {
        return pool;
    }

    @Override
    public PoolRules rules() {
        return rules;
    }

    @Override
    public RestoreState restore() {
        return restore;
    }

    @Override
    public HostRegistry hosts() {
        return hosts;
    }

    @Override
    public HeldJobIndex held() {
        return held;
    }

    @Override
    public CheckpointTracker checkpoints() {
        return checkpoints;
    }

    @Override
    public Collection<TrackedJob> jobs() {
        return Collections.unmodifiableCollection(jobs.values());
    }

    @Override
    public Optional<TrackedJob> findJob(String id) {
        return Optional.ofNullable(jobs.get(id));
    }

    @Override
    public TrackedJob job(String id) {
        return requireNonNull(jobs.get(id), id);
    }
}
