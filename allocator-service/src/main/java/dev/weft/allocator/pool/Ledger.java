package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.services.Services;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.scheduling.pool.Memory;
import dev.weft.scheduling.pool.PoolState;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A pool's jobs and hosts. It passes each change on to the scheduler and the hosts' sets, and notes what must be written. */
final class Ledger {
    private final String pool;
    private final InstantSource clock;
    private final RestoreState restore;
    private final Roster hosts;
    private final Mirror mirror;
    private final CheckpointWatch checkpoints = new CheckpointWatch();
    private final Map<String, TrackedJob> jobs = new HashMap<>();
    private final HeldJobs held;

    /** Each job that changed since the last write, as it is now. */
    private final Map<String, TrackedJob> changedJobs = new LinkedHashMap<>();

    private final Set<String> arrivedJobs = new HashSet<>();
    private final Set<String> jobsToPublish = new HashSet<>();
    private final List<Message> otherMessages = new ArrayList<>();
    private final List<TrackedJob> endedReplicas = new ArrayList<>();
    private final RecentRuns recent = new RecentRuns();
    private Memory storedMemory;
    private PoolRules storedRules;

    Ledger(StoredPool stored, long epoch, RestoreState restore, InstantSource clock) {
        this.restore = restore;
        this.clock = clock;
        pool = stored.name();
        hosts = new Roster(pool, epoch + restore.epochOffset(), restore, stored.hosts(), stored.lastFarewell());
        storedRules = stored.rules();
        mirror = new Mirror(clock, storedRules, checkpoints, restore);
        held = new HeldJobs(stored.held(), jobs::containsKey);
        for (TrackedJob job : stored.jobs()) {
            jobs.put(job.id(), job);
            held.enterInArray(job.id());
            attemptsByHost(job)
                    .forEach((host, attempt) -> hosts.get(host).attempts.put(job.id(), attempt));
        }
        mirror.open(hosts, stored.jobs(), held, stored.memory());
        storedMemory = mirror.state().memory();
    }

    /** The hosts whose sets hold the job. */
    private static Map<String, AttemptId> attemptsByHost(TrackedJob job) {
        Map<String, AttemptId> attempts = new LinkedHashMap<>();
        Launch launch = job.launch();
        if (launch != null) {
            var id = new AttemptId(job.id(), launch.number());
            launch.members().stream()
                    .filter(member -> member.end() == null)
                    .forEach(member -> attempts.put(member.host(), id));
        }
        return attempts;
    }

    void add(TrackedJob job) {
        held.remove(job.id());
        jobs.put(job.id(), job);
        held.enterInArray(job.id());
        arrivedJobs.add(job.id());
        changedJobs.put(job.id(), job);
        mirror.show(job);
    }

    /** Records a job's next form, and what follows from it. */
    void update(TrackedJob next) {
        record(checkpoints.noted(job(next.id()), next));
    }

    /** Records a form of the job that may be several attempts on. It must have been {@link Mirror#withdraw withdrawn}. */
    void replace(TrackedJob next) {
        if (next.launch() != null && !next.launch().hasEnded()) {
            mirror.restore(next, hosts);
        }
        record(next);
    }

    /** Has the message sent with the next write. */
    void send(Message message) {
        otherMessages.add(message);
    }

    private void record(TrackedJob next) {
        TrackedJob job = Retries.settle(next, clock.instant());
        TrackedJob before = requireNonNull(jobs.put(job.id(), job));
        if (job.progress().equals(before.progress())) {
            return;
        }
        changedJobs.put(job.id(), job);
        if (job.progress().revision() != before.progress().revision()) {
            jobsToPublish.add(job.id());
        }
        recent.note(before, next);
        updateSets(before, job);
        mirror.show(job);
        if (job.state().hasEnded()) {
            jobs.remove(job.id());
            held.leaveArray(job.id());
            if (job.isReplica()) {
                endedReplicas.add(job);
            }
        }
    }

    List<TrackedJob> takeEndedReplicas() {
        List<TrackedJob> ended = List.copyOf(endedReplicas);
        endedReplicas.clear();
        return ended;
    }

    private void updateSets(TrackedJob before, TrackedJob job) {
        Map<String, AttemptId> wanted = attemptsByHost(job);
        for (String name : attemptsByHost(before).keySet()) {
            if (!wanted.containsKey(name)) {
                TrackedHost host = hosts.get(name);
                host.attempts.remove(job.id());
                hosts.sendSet(host);
                mirror.show(host);
            }
        }
        boolean ordersChanged = job.stop() != before.stop() || !rhythm(job).equals(rhythm(before));
        wanted.forEach((name, attempt) -> {
            TrackedHost host = hosts.get(name);
            if (!attempt.equals(host.attempts.put(job.id(), attempt)) || ordersChanged) {
                hosts.sendSet(host);
            }
        });
    }

    private static Optional<AssignmentSet.Rhythm> rhythm(TrackedJob job) {
        return Optional.ofNullable(job.launch()).map(Launch::checkpoints);
    }

    TrackedHost register(HostReport report) {
        TrackedHost host = hosts.register(report);
        mirror.show(host);
        return host;
    }

    void update(TrackedHost host, HostRecord record) {
        hosts.update(host, record);
        mirror.show(host);
    }

    /** The host's set must be empty. */
    void remove(TrackedHost host, boolean moved) {
        for (TrackedJob job : List.copyOf(jobs.values())) {
            Launch launch = job.launch();
            if (launch != null && launch.hosts().contains(host.name())) {
                update(job.with(launch.with(launch.on(host.name()).withoutHost(clock.instant()))));
            }
        }
        hosts.remove(host, moved);
        mirror.remove(host, hosts, this::job);
        checkpoints.remove(host, moved, this);
    }

    Writes takeWrites(Services.Changes ofServices) {
        Roster.Changes ofHosts = hosts.takeChanges(this::job, checkpoints::awaitedOn);
        List<Message> messages = new ArrayList<>(ofHosts.messages());
        messages.addAll(otherMessages);
        otherMessages.clear();
        changedJobs.values().stream()
                .filter(job -> jobsToPublish.contains(job.id()))
                .<Message>flatMap(job -> job.isReplica() ? ReplicaJobs.status(job).stream() : Stream.of(job.status()))
                .forEach(messages::add);
        messages.addAll(ofServices.messages());
        Memory memory = mirror.state().memory();
        HeldJobs.Changes ofHeld = held.takeChanges();
        var writes = new Writes(
                pool,
                !memory.equals(storedMemory)
                        || mirror.rules().revision() != storedRules.revision()
                        || !ofHosts.removed().isEmpty(),
                memory,
                mirror.rules(),
                hosts.lastFarewell(),
                ofHosts.removed(),
                ofHosts.records(),
                changedJobs.values().stream()
                        .filter(job -> arrivedJobs.contains(job.id()))
                        .toList(),
                changedJobs.values().stream()
                        .filter(job -> !arrivedJobs.contains(job.id()))
                        .toList(),
                ofHeld.announced(),
                ofHeld.removed(),
                ofServices.records(),
                messages);
        storedMemory = memory;
        storedRules = mirror.rules();
        changedJobs.clear();
        arrivedJobs.clear();
        jobsToPublish.clear();
        return writes;
    }

    String pool() {
        return pool;
    }

    RestoreState restore() {
        return restore;
    }

    RecentRuns recent() {
        return recent;
    }

    CheckpointWatch checkpoints() {
        return checkpoints;
    }

    Mirror mirror() {
        return mirror;
    }

    PoolState state() {
        return mirror.state();
    }

    HeldJobs held() {
        return held;
    }

    Roster hosts() {
        return hosts;
    }

    Collection<TrackedJob> jobs() {
        return jobs.values();
    }

    Optional<TrackedJob> findJob(String id) {
        return Optional.ofNullable(jobs.get(id));
    }

    TrackedJob job(String id) {
        return requireNonNull(jobs.get(id), id);
    }
}
