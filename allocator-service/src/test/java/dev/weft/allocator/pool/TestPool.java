package dev.weft.allocator.pool;

import dev.weft.allocator.services.ServiceRecord;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.JobNow;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import dev.weft.contracts.json.Json;
import dev.weft.scheduling.pool.Memory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** A pool with its database and its bus played in memory. What is stored goes through JSON, as it does in PostgreSQL. */
final class TestPool {
    static final Patience PATIENCE = new Patience(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Map<String, HostRecord> storedHosts = new HashMap<>();
    private final Map<String, TrackedJob> storedJobs = new HashMap<>();
    private final Map<String, JobHeld> storedHeld = new HashMap<>();
    private final Map<String, ServiceRecord> storedServices = new HashMap<>();
    private Memory storedMemory = Memory.NONE;
    private PoolRules storedRules = PoolRules.none("p");
    private SetVersion storedFarewell = SetVersion.NONE;
    private final Map<String, AssignmentSet> sets = new HashMap<>();
    private final Map<String, JobChanged> statuses = new HashMap<>();
    private Instant now = Instant.EPOCH;
    private long epoch;
    private RestorePoint restore;
    final List<Message> sent = new ArrayList<>();
    Pool pool;
    Writes lastWrites;

    TestPool() {
        takeOver();
    }

    /** A new leader starts from what is stored. */
    TestPool takeOver() {
        epoch++;
        return reload();
    }

    /** So does the same leader after a transaction has failed. */
    TestPool reload() {
        var stored = new StoredPool(
                "p",
                List.copyOf(storedHosts.values()),
                List.copyOf(storedJobs.values()),
                List.copyOf(storedHeld.values()),
                List.copyOf(storedServices.values()),
                storedMemory,
                storedRules,
                storedFarewell);
        pool = new Pool(Json.read(Json.write(stored), StoredPool.class), epoch, restore, PATIENCE, () -> now);
        return cycle();
    }

    /** Takes a backup, and returns what restores it an hour later. */
    Runnable backUp() {
        Instant takenAt = now;
        var hosts = Map.copyOf(storedHosts);
        var jobs = Map.copyOf(storedJobs);
        var services = Map.copyOf(storedServices);
        var known = Map.copyOf(statuses);
        Memory memory = storedMemory;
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
        pool.recovery().confirm();
        return cycle();
    }

    TestPool submit(String id, int gpus) {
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

    /** The forecast service is sure of the job's GPU-hours. */
    TestPool estimate(String id, double gpuHours) {
        pool.estimate(id, new JobForecast(new Estimate(gpuHours, gpuHours, Estimate.Basis.NAME_HISTORY), null, 0));
        return cycle();
    }

    /** Admission lets a held job go. */
    TestPool release(String id) {
        JobSubmitted held = storedHeld.get(id).job();
        pool.submit(new JobSubmitted("p", id, held.user(), null, held.submittedAt(), held.spec(), now, null));
        return cycle();
    }

    ServiceRecord service(String name) {
        return storedServices.get(name);
    }

    Memory memory() {
        return storedMemory;
    }

    /** A new leader finds this memory stored. */
    TestPool takeOver(Memory stored) {
        storedMemory = stored;
        return takeOver();
    }

    /** A new leader finds this form of the job stored. */
    TestPool takeOver(TrackedJob stored) {
        storedJobs.put(stored.id(), stored);
        return takeOver();
    }

    GridView grid() {
        return pool.views().grid(GridQuery.ahead(60)).get();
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
        return listen(Duration.ZERO);
    }

    TestPool order(String host, HostOrder.Action action) {
        pool.hosts().obey(HostOrder.of("p", host, action));
        return cycle();
    }

    TestPool drain(String host, Duration within, String reason) {
        pool.hosts().obey(new HostOrder("p", host, HostOrder.Action.DRAIN, now.plus(within), reason));
        return cycle();
    }

    HostView host(String name) {
        return pool.views().host(name).orElseThrow();
    }

    JobNow live(String id) {
        return pool.views().now(List.of(id)).get().get(0);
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

    TestPool listen(Duration time) {
        pool.hosts().listened(time);
        return cycle();
    }

    TestPool hear(HostReport report) {
        pool.hosts().report(report, true);
        return cycle();
    }

    TestPool cycle() {
        lastWrites = pool.cycle();
        storedMemory = lastWrites.memoryChanged() ? lastWrites.memory() : storedMemory;
        storedRules = lastWrites.memoryChanged() ? lastWrites.rules() : storedRules;
        storedFarewell = lastWrites.memoryChanged() ? lastWrites.lastFarewell() : storedFarewell;
        lastWrites.services().forEach(service -> storedServices.put(service.name(), service));
        lastWrites.removedHosts().forEach(storedHosts::remove);
        lastWrites.hosts().forEach(host -> storedHosts.put(host.name(), host));
        Stream.concat(lastWrites.arrived().stream(), lastWrites.changed().stream())
                .forEach(job -> storedJobs.put(job.id(), job));
        storedJobs.values().removeIf(job -> job.state().hasEnded());
        lastWrites.held().forEach(job -> storedHeld.put(job.jobId(), job));
        lastWrites.endedHolds().forEach(storedHeld::remove);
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

    /** An executor that does as it is told, when the test says so. */
    final class Executor {
        private final String name;
        final List<String> gpus;
        private final Map<String, HostReport.Work> work = new LinkedHashMap<>();
        final Map<String, String> faults = new HashMap<>();
        Set<DriverKind> drivers = Set.of(DriverKind.PROCESS);
        String gateway;
        private AttemptHistory history;
        private final Map<String, AttemptHistory.Part> remembered = new TreeMap<>();
        private final Map<AttemptId, AssignmentSet.Assignment> assignments = new HashMap<>();
        String journal = "journal";
        CheckpointStorage storage = new CheckpointStorage("shared", false);
        SetVersion applied = SetVersion.NONE;

        Executor(String name, int gpuCount) {
            this.name = name;
            gpus = new ArrayList<>(
                    IntStream.range(0, gpuCount).mapToObj(gpu -> name + gpu).toList());
            hear(report());
            apply();
        }

        /** Launches what the latest set adds, forgets the ended work that it drops, and reports. */
        Executor apply() {
            AssignmentSet set = set(name);
            set.attempts().forEach(wanted -> assignments.putIfAbsent(wanted.id(), wanted));
            work.values()
                    .forEach(each -> remembered.put(
                            AttemptHistory.key(each.id()),
                            new AttemptHistory.Part(assignments.get(each.id()), each, false, false)));
            history = set.historyAfter() == null
                    ? null
                    : new AttemptHistory(
                            set.historyAfter(),
                            remembered.values().stream()
                                    .filter(part ->
                                            AttemptHistory.key(part.id()).compareTo(set.historyAfter()) > 0)
                                    .limit(2)
                                    .toList());
            if (history != null) {
                hear(report());
                return this;
            }
            applied = set.version();
            work.values()
                    .removeIf(old -> old.end() != null
                            && set.attempts().stream()
                                    .noneMatch(wanted -> wanted.id().equals(old.id())));
            set.attempts()
                    .forEach(wanted -> work.putIfAbsent(
                            wanted.id().jobId(),
                            new HostReport.Work(wanted.id(), wanted.gpus(), now, null, null, null, null)));
            hear(report());
            return this;
        }

        void end(String jobId, Outcome outcome, int exitCode) {
            now = now.plusSeconds(1);
            change(jobId, "end", new HostReport.End(now, outcome, exitCode, null));
        }

        /** Applies the latest set, in which the job's launch fails. */
        void failLaunch(String jobId, HostReport.Blame blame, String detail) {
            applyWithout(jobId, new HostReport.End(now, Outcome.LAUNCH_FAILED, null, detail, blame), null);
        }

        /** Applies the latest set, and is still preparing the job's launch. */
        void prepare(String jobId, String progress) {
            applyWithout(jobId, null, progress);
        }

        private void applyWithout(String jobId, HostReport.End end, String progress) {
            set(name).attempts().stream()
                    .filter(wanted -> wanted.id().jobId().equals(jobId))
                    .forEach(wanted -> work.put(
                            jobId, new HostReport.Work(wanted.id(), wanted.gpus(), null, end, progress, null, null)));
            apply();
        }

        void save(String jobId, int count, Duration took) {
            change(jobId, "saves", new Saves(count, now, took));
        }

        /** Reports the job's work with one field changed. */
        void change(String jobId, String field, Object value) {
            ObjectNode json = Json.MAPPER.valueToTree(work.get(jobId));
            json.set(field, Json.MAPPER.valueToTree(value));
            work.put(jobId, Json.MAPPER.treeToValue(json, HostReport.Work.class));
            hear(report());
        }

        /** Answers a restored stack until it has told all. */
        Executor tellHistory() {
            do {
                apply();
            } while (!history.parts().isEmpty());
            return this;
        }

        void forgetWork() {
            work.clear();
        }

        HostReport report() {
            var cards = gpus.stream()
                    .map(uuid -> new HostReport.Gpu(uuid, "H200", null, null, null, null, null, null, faults.get(uuid)))
                    .toList();
            return new HostReport(
                    "p",
                    name,
                    "http://" + name,
                    name,
                    29500,
                    drivers,
                    false,
                    journal,
                    applied,
                    cards,
                    List.copyOf(work.values()),
                    storage,
                    gateway,
                    history);
        }
    }
}
