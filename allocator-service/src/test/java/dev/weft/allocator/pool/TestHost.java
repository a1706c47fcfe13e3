package dev.weft.allocator.pool;

import java.util.ArrayList;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptHistory;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.CheckpointStorage;
import java.util.Collections;
import dev.weft.contracts.jobs.DriverKind;
import java.time.Duration;
import java.util.HashMap;
import dev.weft.contracts.bus.HostReport;
import java.util.stream.IntStream;
import dev.weft.contracts.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Saves;
import java.util.Set;
import dev.weft.contracts.bus.SetVersion;
import java.util.TreeMap;

/** An executor that does as it is told, when the test says so. */
    public final class TestHost {
        private final TestPool pool;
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

        TestHost(TestPool pool, String name, int gpuCount) {
this.pool = pool;
            this.name = name;
            gpus = new ArrayList<>(
                    IntStream.range(0, gpuCount).mapToObj(gpu -> name + gpu).toList());
            pool.hear(report());
            apply();
        }

        /** Launches what the latest set adds, forgets the ended work that it drops, and reports. */
        TestHost apply() {
            AssignmentSet set = pool.set(name);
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
                pool.hear(report());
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
            pool.hear(report());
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

        void save(String jobId, int count, Duration took) {
            change(jobId, "saves", new Saves(count, pool.now(), took));
        }

        /** Reports the job's work with one field changed. */
        void change(String jobId, String field, Object value) {
            ObjectNode json = Json.MAPPER.valueToTree(work.get(jobId));
            json.set(field, Json.MAPPER.valueToTree(value));
            work.put(jobId, Json.MAPPER.treeToValue(json, HostReport.Work.class));
            pool.hear(report());
        }

        /** Answers a restored stack until it has told all. */
        TestHost tellHistory() {
            do {
                apply();
            } while (!history.parts().isEmpty());
            return this;
        }

        /** Answers a restored stack with one page that has the first part of its history this many times. */
        void tellLongHistory(int parts) {
            history = new AttemptHistory(AttemptHistory.START, Collections.nCopies(parts, remembered.values().iterator().next()));
            pool.hear(report());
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
