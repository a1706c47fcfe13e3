package dev.weft.allocator.pool;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import dev.weft.contracts.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** A host whose executor applies its latest assignment set, or ends an attempt, only when the test says so. */
public final class TestHost {
    private final TestPool pool;
    private final String name;
    final List<String> gpus;
    private final Map<String, HostReport.Work> work = new LinkedHashMap<>();
    final Map<String, String> faults = new HashMap<>();
    Set<DriverKind> drivers = Set.of(DriverKind.PROCESS);
    String gateway;

    /** Null, as from an old executor, unless a test sets it. */
    HostCapacity capacity;

    private AttemptHistory history;
    private final Map<String, AttemptHistory.Part> remembered = new TreeMap<>();
    private final Map<AttemptId, AssignmentSet.Assignment> assignments = new HashMap<>();
    String journal = "journal";
    CheckpointStorage storage = new CheckpointStorage("shared", false);
    SetVersion applied = SetVersion.NONE;

    TestHost(TestPool pool, String name, int gpuCount) {
        this.pool = pool;
        this.name = name;
        gpus = new ArrayList<>(
                IntStream.range(0, gpuCount).mapToObj(gpu -> name + gpu).toList());
        pool.receive(report());
        apply();
    }

    /** Launches what the latest set adds, forgets the ended work that it drops, and reports. */
    TestHost apply() {
        AssignmentSet set = pool.set(name);
        set.attempts()
                .forEach(wanted -> assignments.merge(
                        wanted.id(),
                        wanted,
                        (first, now) -> now.stall() == null ? first : first.withStall(now.stall())));
        work.values()
                .forEach(each -> remembered.put(
                        AttemptHistory.key(each.id()),
                        new AttemptHistory.Part(assignments.get(each.id()), each, false, false)));
        history = set.historyAfter() == null
                ? null
                : new AttemptHistory(
                        set.historyAfter(),
                        remembered.values().stream()
                                .filter(part -> AttemptHistory.key(part.id()).compareTo(set.historyAfter()) > 0)
                                .limit(2)
                                .toList());
        if (history != null) {
            pool.receive(report());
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
                        new HostReport.Work(wanted.id(), wanted.gpus(), pool.now(), null, null, null, null)));
        pool.receive(report());
        return this;
    }

    void end(String jobId, Outcome outcome, int exitCode) {
        pool.advanceClock();
        change(jobId, "end", new HostReport.End(pool.now(), outcome, exitCode, null));
    }

    /** Applies the latest set, in which the job's launch fails. */
    void failLaunch(String jobId, HostReport.Blame blame, String detail) {
        applyWithout(jobId, new HostReport.End(pool.now(), Outcome.LAUNCH_FAILED, null, detail, blame), null);
    }

    /** Applies the latest set, and is still preparing the job's launch. */
    void prepare(String jobId, String progress) {
        applyWithout(jobId, null, progress);
    }

    private void applyWithout(String jobId, HostReport.End end, String progress) {
        pool.set(name).attempts().stream()
                .filter(wanted -> wanted.id().jobId().equals(jobId))
                .forEach(wanted -> work.put(
                        jobId, new HostReport.Work(wanted.id(), wanted.gpus(), null, end, progress, null, null)));
        apply();
    }

    /** Applies the latest set, and enforces the time limit that it gives the job. */
    void enforceLimit(String jobId) {
        apply();
        AssignmentSet.Assignment wanted = pool.set(name).attempts().stream()
                .filter(attempt -> attempt.id().jobId().equals(jobId))
                .findFirst()
                .orElseThrow();
        assignments.put(wanted.id(), wanted);
        change(jobId, "timeLimit", TimeLimit.of(wanted.spec()));
    }

    void save(String jobId, int count, Duration took) {
        change(jobId, "saves", new Saves(count, pool.now(), took));
    }

    /** Reports the job's work with one field changed. */
    void change(String jobId, String field, Object value) {
        ObjectNode json = Json.MAPPER.valueToTree(work.get(jobId));
        json.set(field, Json.MAPPER.valueToTree(value));
        work.put(jobId, Json.MAPPER.treeToValue(json, HostReport.Work.class));
        pool.receive(report());
    }

    /** Sends a restored stack every page of its history. */
    TestHost sendHistory() {
        do {
            apply();
        } while (!history.parts().isEmpty());
        return this;
    }

    /** Answers a restored stack with one page that has the first part of its history this many times. */
    void sendLongHistory(int parts) {
        history = new AttemptHistory(
                AttemptHistory.START,
                Collections.nCopies(parts, remembered.values().iterator().next()));
        pool.receive(report());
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
                history,
                capacity);
    }
}
