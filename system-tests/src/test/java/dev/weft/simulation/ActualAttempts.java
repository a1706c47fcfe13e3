package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.jobs.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Every attempt that was ever assigned. A restored stack may give a number out again, so an id can name several. */
final class ActualAttempts implements BackupAndRestore.Restorable {
    private final SimulatedWorld world;
    private final WriteOffRules writeOffs;
    private final List<ActualAttempt> all = new ArrayList<>();

    /** The attempt that each id now refers to in the allocator. */
    private final Map<AttemptId, ActualAttempt> current = new LinkedHashMap<>();

    /** The attempt that each id refers to on each host. */
    private final Map<String, Map<AttemptId, ActualAttempt>> onHosts = new HashMap<>();

    private final Set<String> cancelledJobs = new HashSet<>();

    /**
     * The hosts that the restored backup does not have. The allocator does not wait for them, so it may replace their
     * replicas.
     */
    private final Set<String> unknownHosts = new HashSet<>();

    ActualAttempts(SimulatedWorld world, WriteOffRules writeOffs) {
        this.world = world;
        this.writeOffs = writeOffs;
    }

    /** A restored stack does not know of the attempts that were assigned, or that ended, after the backup. */
    @Override
    public Runnable save() {
        Set<ActualAttempt> known = Set.copyOf(all);
        Set<ActualAttempt> over =
                all.stream().filter(actual -> actual.reportedEnd != null).collect(Collectors.toSet());
        return () -> all.stream().filter(actual -> !over.contains(actual)).forEach(actual -> {
            actual.writtenOffBeforeRestore = actual.reportedEnd != null && actual.mayBeReportedWrongly;
            actual.reportedEnd = null;
            actual.beforeRestore = true;
            actual.forgotten = !known.contains(actual);
        });
    }

    /**
     * The allocator has written a set with the attempt. If a restore made it forget an attempt of this id, this is a
     * new one, unless it is {@code replayed} from a host's history.
     */
    void assigned(AssignmentSet set, Assignment work, boolean replayed) {
        ActualAttempt actual = current.get(work.id());
        if (actual == null || (actual.forgotten && !replayed)) {
            actual = new ActualAttempt(work, world.now());
            all.add(actual);
            current.put(work.id(), actual);
        }
        actual.forgotten = false;
        actual.preempted |= work.stop() == Outcome.PREEMPTED;
        actual.journals.putIfAbsent(set.host(), set.journalId());
    }

    /**
     * The host has written the attempt to its journal. On that host the id refers to this attempt until its disk is
     * lost.
     */
    void journalled(String host, AttemptId id) {
        onHosts.computeIfAbsent(host, first -> new HashMap<>())
                .computeIfAbsent(id, first -> latestFor(host, id))
                .journalledBy
                .add(host);
    }

    private ActualAttempt latestFor(String host, AttemptId id) {
        return all.stream()
                .filter(actual -> actual.assignment.id().equals(id) && actual.journals.containsKey(host))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    void unknownToBackup(String host) {
        unknownHosts.add(host);
    }

    void lostDisk(String host) {
        onHosts.remove(host);
    }

    ActualAttempt on(String host, AttemptId id) {
        return onHosts.get(host).get(id);
    }

    ActualAttempt get(AttemptId id) {
        return current.get(id);
    }

    List<ActualAttempt> all() {
        return all;
    }

    List<ActualAttempt> of(String job) {
        return all.stream()
                .filter(actual -> actual.assignment.id().jobId().equals(job))
                .toList();
    }

    void cancel(String job) {
        cancelledJobs.add(job);
    }

    boolean isCancelled(String job) {
        return cancelledJobs.contains(job);
    }

    /** Whether the allocator is allowed to be wrong about the attempt, because a fault hid the facts from it. */
    boolean mayBeWrittenOff(ActualAttempt actual) {
        return actual.reportedEnd != null
                ? actual.mayBeReportedWrongly
                : actual.isOnHostThatMayBeWrittenOff(writeOffs)
                        || isInDoubt(actual.assignment.id().jobId());
    }

    /** Whether a restored stack cannot learn all that the job has done. */
    boolean isInDoubt(String job) {
        return all.stream()
                .filter(actual ->
                        actual.beforeRestore && actual.assignment.id().jobId().equals(job))
                .anyMatch(actual -> actual.writtenOffBeforeRestore
                        || actual.isOnHostThatMayBeWrittenOff(writeOffs)
                        || isCancelled(job)
                        || (actual.assignment.serving() != null
                                && !Collections.disjoint(unknownHosts, actual.assignment.hosts()))
                        || !actual.journalledBy.containsAll(actual.assignment.hosts()));
    }
}
