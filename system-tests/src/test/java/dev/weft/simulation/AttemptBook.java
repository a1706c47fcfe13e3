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
final class AttemptBook implements Backups.Part {
    private final World world;
    private final Excuses excuses;
    private final List<Truth> all = new ArrayList<>();

    /** The attempt that the stack now means by each id. */
    private final Map<AttemptId, Truth> current = new LinkedHashMap<>();

    /** The attempt that each host means by each id. */
    private final Map<String, Map<AttemptId, Truth>> onHosts = new HashMap<>();

    private final Set<String> cancelledJobs = new HashSet<>();

    /** Those that the restored backup does not have. No replica waits for them, so the stack may replace theirs. */
    private final Set<String> unknownHosts = new HashSet<>();

    AttemptBook(World world, Excuses excuses) {
        this.world = world;
        this.excuses = excuses;
    }

    /** A restored stack does not know of later attempts and verdicts. */
    @Override
    public Runnable save() {
        Set<Truth> known = Set.copyOf(all);
        Set<Truth> over = all.stream().filter(truth -> truth.verdict != null).collect(Collectors.toSet());
        return () -> all.stream().filter(truth -> !over.contains(truth)).forEach(truth -> {
            truth.writtenOffBeforeRestore = truth.verdict != null && truth.hadExcuseAtVerdict;
            truth.verdict = null;
            truth.beforeRestore = true;
            truth.forgotten = !known.contains(truth);
        });
    }

    /** The stack has written a set with the attempt. One that it had forgotten is the old one only if that is taken up. */
    void assigned(AssignmentSet set, Assignment work, boolean takingUp) {
        Truth truth = current.get(work.id());
        if (truth == null || (truth.forgotten && !takingUp)) {
            truth = new Truth(work, world.now());
            all.add(truth);
            current.put(work.id(), truth);
        }
        truth.forgotten = false;
        truth.preempted |= work.stop() == Outcome.PREEMPTED;
        truth.journals.putIfAbsent(set.host(), set.journalId());
    }

    /** The host has the attempt in its journal, and keeps to that one while it has its disk. */
    void journalled(String host, AttemptId id) {
        onHosts.computeIfAbsent(host, first -> new HashMap<>())
                .computeIfAbsent(id, first -> latestFor(host, id))
                .journalledBy
                .add(host);
    }

    private Truth latestFor(String host, AttemptId id) {
        return all.stream()
                .filter(truth -> truth.assignment.id().equals(id) && truth.journals.containsKey(host))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    void unknownToBackup(String host) {
        unknownHosts.add(host);
    }

    void lostDisk(String host) {
        onHosts.remove(host);
    }

    Truth on(String host, AttemptId id) {
        return onHosts.get(host).get(id);
    }

    Truth get(AttemptId id) {
        return current.get(id);
    }

    List<Truth> all() {
        return all;
    }

    List<Truth> of(String job) {
        return all.stream()
                .filter(truth -> truth.assignment.id().jobId().equals(job))
                .toList();
    }

    void cancel(String job) {
        cancelledJobs.add(job);
    }

    boolean isCancelled(String job) {
        return cancelledJobs.contains(job);
    }

    /** Whether the stack may be wrong about the attempt through no fault of its own. */
    boolean isExcused(Truth truth) {
        return truth.verdict != null
                ? truth.hadExcuseAtVerdict
                : truth.isCovered(excuses) || isInDoubt(truth.assignment.id().jobId());
    }

    /** Whether a restored stack cannot learn all that the job has done. */
    boolean isInDoubt(String job) {
        return all.stream()
                .filter(truth ->
                        truth.beforeRestore && truth.assignment.id().jobId().equals(job))
                .anyMatch(truth -> truth.writtenOffBeforeRestore
                        || truth.isCovered(excuses)
                        || isCancelled(job)
                        || (truth.assignment.serving() != null
                                && !Collections.disjoint(unknownHosts, truth.assignment.hosts()))
                        || !truth.journalledBy.containsAll(truth.assignment.hosts()));
    }
}
