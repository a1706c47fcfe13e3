package dev.weft.allocator.pool;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.allocator.pool.services.ServiceRecord;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** A pool whose database and topics are maps in memory. What is stored goes through JSON, as it does in PostgreSQL. */
public final class TestPool {
    static final SilenceLimits SILENCE_LIMITS = new SilenceLimits(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Map<String, HostRecord> storedHosts = new HashMap<>();
    private final Map<String, TrackedJob> storedJobs = new HashMap<>();
    private final Map<String, JobHeld> storedHeld = new HashMap<>();
    private final Map<String, ServiceRecord> storedServices = new HashMap<>();
    private StoredSchedulerState storedMemory = StoredSchedulerState.NONE;
    private PoolRules storedRules = PoolRules.none("p");
    private SetVersion storedDismissal = SetVersion.NONE;
    private final Map<String, AssignmentSet> sets = new HashMap<>();
    private final Map<String, JobChanged> statuses = new HashMap<>();
    private Instant now = Instant.EPOCH;
    private long epoch;
    private RestorePoint restore;
    final List<Message> sent = new ArrayList<>();
    Pool pool;
    PoolWrites lastWrites;

    public TestPool() {
        takeOver();
    }

    /** A new leader starts from what is stored. */
    TestPool takeOver() {
        epoch++;
        return reload();
    }

    /** The same leader starts again from what is stored, as after a failed transaction. */
    TestPool reload() {
        var stored = new StoredPool(
                "p",
                List.copyOf(storedHosts.values()),
                List.copyOf(storedJobs.values()),
                List.copyOf(storedHeld.values()),
                List.copyOf(storedServices.values()),
                storedMemory,
                storedRules,
                storedDismissal);
        pool = new Pool(
                Json.read(Json.write(stored), StoredPool.class),
                epoch,
                restore,
                SILENCE_LIMITS,
                CycleListener.NONE,
                () -> now);
        return cycle();
    }

    /** Takes a backup, and returns what restores it an hour later. */
    Runnable backUp() {
        Instant takenAt = now;
        var hosts = Map.copyOf(storedHosts);
        var jobs = Map.copyOf(storedJobs);
        var services = Map.copyOf(storedServices);
        var known = Map.copyOf(statuses);
        StoredSchedulerState memory = storedMemory;
        return () -> {
            Stream.of(storedHosts, storedJobs, storedServices, statuses).forEach(Map::clear);
            storedHosts.putAll(hosts);
            storedJobs.putAll(jobs);
            storedServices.putAll(services);
            statuses.putAll(known);
            storedMemory = memory;
            sent.clear();
            now = now.plus(Duration.ofHours(1));
            restore = new RestorePoint(takenAt, now, false);
            takeOver();
        };
    }

    TestPool confirmRestore() {
        restore = new RestorePoint(restore.backupTakenAt(), restore.restoredAt(), true);
        pool.confirmRestore();
        return cycle();
    }

    public TestPool submit(String id, int gpus) {
        return submit(id, GpuRequest.exactly(gpus));
    }

    TestPool submit(String id, GpuRequest gpus) {
        return submit(id, "'gpus': " + Json.write(gpus));
    }

    TestPool submit(String id, String fields) {
        now = now.plusSeconds(1);
        pool.submit(submission(id, fields));
        return cycle();
    }

    TestPool submitAs(String user, String id, String fields) {
        now = now.plusSeconds(1);
        pool.submit(new JobSubmitted(
                "p", id, user, null, now, submission(id, fields).spec()));
        return cycle();
    }

    /** Gives the job an estimate with no uncertainty. */
    TestPool estimate(String id, double gpuHours) {
        pool.estimate(id, new JobForecast(new Estimate(gpuHours, gpuHours, Estimate.Basis.NAME_HISTORY), null, 0));
        return cycle();
    }

    /** Admission releases a held job. */
    TestPool release(String id) {
        JobSubmitted held = storedHeld.get(id).job();
        pool.submit(new JobSubmitted("p", id, held.user(), null, held.submittedAt(), held.spec(), now, null));
        return cycle();
    }

    ServiceRecord service(String name) {
        return storedServices.get(name);
    }

    StoredSchedulerState memory() {
        return storedMemory;
    }

    /** A new leader finds this memory stored. */
    TestPool takeOver(StoredSchedulerState stored) {
        storedMemory = stored;
        return takeOver();
    }

    /** A new leader finds this form of the job stored. */
    TestPool takeOver(TrackedJob stored) {
        storedJobs.put(stored.id(), stored);
        return takeOver();
    }

    GridView grid() {
        return pool.queries().grid(new GridQuery(60, Duration.ZERO, true)).get();
    }

    TestPool hold(JobHeld job) {
        pool.hold(job);
        return cycle();
    }

    /** {@code fields} are those of the spec that differ from the defaults, as JSON with single quotes. */
    JobSubmitted submission(String id, String fields) {
        var spec = (ObjectNode) Json.MAPPER.readTree("""
                {"name": "n", "type": "training", "queue": "default", "labels": {}, "command": ["true"], "env": {},
                 "secretEnv": {}, "mounts": [], "gpus": 1, "gpuIds": "uuid", "priority": 5, "class": "on_demand",
                 "isolation": "shared", "retries": 0, "features": {}}""");
        spec.setAll((ObjectNode) Json.MAPPER.readTree("{" + fields.replace('\'', '"') + "}"));
        return new JobSubmitted("p", id, "u", null, now, Json.MAPPER.treeToValue(spec, JobSpec.class));
    }

    /** Time passes, and no host is silent meanwhile. */
    TestPool pass(Duration time) {
        now = now.plus(time);
        return passSilently(Duration.ZERO);
    }

    TestPool order(String host, HostOrder.Action action) {
        pool.hosts().apply(HostOrder.of("p", host, action));
        return cycle();
    }

    TestPool drain(String host, Duration within, String reason) {
        pool.hosts().apply(new HostOrder("p", host, HostOrder.Action.DRAIN, now.plus(within), reason, null));
        return cycle();
    }

    TestPool evict(String host, Duration within) {
        pool.hosts().apply(new HostOrder("p", host, HostOrder.Action.DRAIN, now.plus(within), null, true));
        return cycle();
    }

    HostView host(String name) {
        return pool.queries().host(name).orElseThrow();
    }

    LiveJobStatus live(String id) {
        return pool.queries().now(List.of(id)).get().get(0);
    }

    Attempt latest(String id) {
        List<Attempt> attempts = status(id).attempts();
        return attempts.get(attempts.size() - 1);
    }

    TrackedJob stored(String id) {
        return storedJobs.get(id);
    }

    TestPool cancel(String id) {
        pool.cancel(id);
        return cycle();
    }

    TestPool passSilently(Duration time) {
        pool.hosts().advanceTime(time);
        return cycle();
    }

    TestPool receive(HostReport report) {
        pool.hosts().report(report, true);
        return cycle();
    }

    TestPool cycle() {
        lastWrites = pool.cycle();
        storedMemory = lastWrites.poolRowChanged() ? lastWrites.memory() : storedMemory;
        storedRules = lastWrites.poolRowChanged() ? lastWrites.rules() : storedRules;
        storedDismissal = lastWrites.poolRowChanged() ? lastWrites.lastDismissal() : storedDismissal;
        lastWrites.services().forEach(service -> storedServices.put(service.name(), service));
        lastWrites.records().removedHosts().forEach(storedHosts::remove);
        lastWrites.records().hosts().forEach(host -> storedHosts.put(host.name(), host));
        Stream.concat(lastWrites.records().newJobs().stream(), lastWrites.records().updatedJobs().stream())
                .forEach(job -> storedJobs.put(job.id(), job));
        storedJobs.values().removeIf(job -> job.state().hasEnded());
        lastWrites.records().heldJobs().forEach(job -> storedHeld.put(job.jobId(), job));
        lastWrites.records().endedHolds().forEach(storedHeld::remove);
        sent.addAll(lastWrites.messages());
        for (Message message : lastWrites.messages()) {
            if (message instanceof AssignmentSet set) {
                sets.put(set.host(), set);
            } else if (message instanceof JobChanged change) {
                statuses.put(change.jobId(), change);
            }
        }
        return this;
    }

    public PoolQueries queries() {
        return pool.queries();
    }

    public TestHost addHost(String name, int gpus) {
        return new TestHost(this, name, gpus);
    }

    void advanceClock() {
        now = now.plusSeconds(1);
    }

    Instant now() {
        return now;
    }

    AssignmentSet set(String host) {
        return sets.get(host);
    }

    List<String> assigned(String host) {
        return set(host).attempts().stream()
                .map(attempt -> attempt.id().jobId() + (attempt.stop() != null ? " stop" : ""))
                .toList();
    }

    JobChanged status(String id) {
        return statuses.get(id);
    }

    JobState state(String id) {
        return statuses.containsKey(id) ? statuses.get(id).state() : JobState.QUEUED;
    }
}
