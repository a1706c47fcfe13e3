package dev.weft.simulation;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.Outcome;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What really became of one attempt on its hosts. The times are by the hosts' own clocks. */
final class ActualAttempt {
    final Assignment assignment;
    final long assignedAt;

    // These three are by host.
    final Map<String, String> journals = new TreeMap<>();
    final Map<String, Instant> starts = new TreeMap<>();
    final Map<String, End> ends = new TreeMap<>();

    final Set<String> journalledBy = new HashSet<>();
    final Set<Integer> startedRanks = new HashSet<>();

    /** The attempt as the allocator reported its end; null until it has. */
    Attempt reportedEnd;

    boolean mayBeReportedWrongly;

    /** Whether it was assigned before a restore, and had not ended according to the backup. */
    boolean beforeRestore;

    boolean writtenOffBeforeRestore;

    /** Whether a set has told its host to preempt it. */
    boolean preempted;

    /** Whether it was assigned after the backup, and the restored stack has not mentioned it yet. */
    boolean forgotten;

    ActualAttempt(Assignment assignment, long assignedAt) {
        this.assignment = assignment;
        this.assignedAt = assignedAt;
    }

    boolean isOnHostThatMayBeWrittenOff(WriteOffRules writeOffs) {
        return journals.entrySet().stream()
                .anyMatch(part -> writeOffs.allowWriteOff(part.getKey(), assignedAt, part.getValue(), beforeRestore));
    }

    /** A cooperative job that exits with 0 while it is being stopped may be taken for preempted. */
    boolean succeeded() {
        return reportedEnd != null
                ? reportedEnd.outcome() == Outcome.SUCCEEDED
                : !assignment.spec().policy().cooperates() && endedAs(Outcome.SUCCEEDED);
    }

    List<Outcome> outcomes() {
        return ends.values().stream().map(End::outcome).toList();
    }

    boolean wentWrong() {
        return outcomes().stream().anyMatch(outcome -> outcome != Outcome.SUCCEEDED);
    }

    /** A job that exits while it saves for a stop may count as preempted. An on-demand job's preemption is an eviction. */
    boolean endedAs(Outcome reported) {
        boolean spot = assignment.spec().policy().jobClass() == JobClass.SPOT;
        if (reported == (spot ? Outcome.EVICTED : Outcome.PREEMPTED)) {
            return false;
        }
        Outcome outcome = reported == Outcome.EVICTED ? Outcome.PREEMPTED : reported;
        boolean exitedWhileSaving = outcome == Outcome.PREEMPTED
                && assignment.spec().policy().cooperates()
                && (outcomes().contains(Outcome.FAILED) || outcomes().contains(Outcome.SUCCEEDED));
        return ends.keySet().containsAll(assignment.hosts())
                && (outcome == Outcome.SUCCEEDED ? !wentWrong() : outcomes().contains(outcome) || exitedWhileSaving);
    }

    /** An attempt on several hosts has all their GPUs. */
    double gpus() {
        return assignment.gpus().size()
                * assignment.hosts().size()
                * assignment.spec().resources().partOfGpu();
    }

    int cpuJobCores() {
        return assignment.gpus().isEmpty() ? assignment.spec().resources().requestedCpus() : 0;
    }

    Instant firstStart() {
        return Collections.min(starts.values());
    }

    Instant lastEnd() {
        return Collections.max(ends.values().stream().map(End::at).toList());
    }

    @Override
    public String toString() {
        return assignment.id() + " on " + assignment.hosts() + ", which started " + starts + " and ended " + ends;
    }
}
