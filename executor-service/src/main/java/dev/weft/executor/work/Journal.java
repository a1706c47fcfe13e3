package dev.weft.executor.work;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AssignmentSet.Rhythm;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.jobs.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A host's durable record of the set that it applied and the attempts that it answers for. Ended ones go to its archive. */
public interface Journal {
    Contents read();

    /** Replaces the contents all at once, and returns only when they would survive a power cut. */
    void write(Contents contents);

    /** Keeps an ended attempt for as long as its log, unless one of that id is kept. Returns false if it cannot yet. */
    boolean archive(Entry ended);

    List<AttemptId> archivedIds();

    Optional<Entry> archived(AttemptId id);

    /** All of a journal. The entries are in the order of their arrival. */
    record Contents(String journalId, SetVersion applied, List<Entry> entries) {
        public Contents {
            requireNonNull(journalId, "journalId");
            requireNonNull(applied, "applied");
            entries = List.copyOf(entries);
        }
    }

    /**
     * One attempt.
     *
     * @param assignment as it first arrived
     * @param inSet whether the applied set lists it
     * @param stop set for good once a set has asked to stop it or left it out
     * @param rhythm of its periodic checkpoints, from the latest set
     */
    record Entry(
            Assignment assignment,
            boolean inSet,
            @Nullable Outcome stop,
            @Nullable Rhythm rhythm,
            Saving saving,
            @Nullable Instant startedAt,
            @Nullable End end) {
        public static Entry of(Assignment assignment) {
            return new Entry(assignment, true, assignment.stop(), assignment.checkpoints(), Saving.NEVER, null, null);
        }

        public AttemptId id() {
            return assignment.id();
        }

        /** The first reason to stop stands, but a preemption gives way to one that need not wait for a save. */
        Entry listedAs(@Nullable Assignment listed) {
            Outcome asked = listed == null ? Outcome.CANCELLED : listed.stop();
            Outcome next = asked != null && (stop == null || stop == Outcome.PREEMPTED) ? asked : stop;
            return new Entry(
                    assignment,
                    listed != null,
                    next,
                    listed == null ? null : listed.checkpoints(),
                    saving,
                    startedAt,
                    end);
        }

        Entry with(Saving next) {
            return new Entry(assignment, inSet, stop, rhythm, next, startedAt, end);
        }

        Entry observed(@Nullable Instant started, @Nullable End ended) {
            return new Entry(assignment, inSet, stop, rhythm, saving, started == null ? startedAt : started, ended);
        }

        Work asWork(@Nullable String progress) {
            return new Work(id(), assignment.gpus(), startedAt, end, progress, saving.saves(), null);
        }
    }
}
