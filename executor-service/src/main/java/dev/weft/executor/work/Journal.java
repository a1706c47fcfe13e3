package dev.weft.executor.work;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AssignmentSet.CheckpointSchedule;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.HostReport.Work;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A host's durable record of the assignment set that it applied and the attempts that it is responsible for. Ended
 * attempts move to an archive.
 */
public interface Journal {
    Contents read();

    /** Replaces the contents atomically, and returns only when they would survive a power cut. */
    void write(Contents contents);

    /**
     * Stores an ended attempt for as long as its log is kept, unless that id is already archived. Returns false if it
     * cannot be stored yet.
     */
    boolean archive(Entry ended);

    List<AttemptId> archivedIds();

    Optional<Entry> archived(AttemptId id);

    /** The whole journal. The entries are in the order of their arrival. */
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
     * @param assignment as it first arrived, with the time limit of the latest set and any {@code stall} that a set has named
     * @param inSet whether the applied set lists it
     * @param stop set permanently once a set has asked to stop it or has left it out
     * @param rhythm the schedule of its periodic checkpoints, from the latest set
     * @param cores chosen when it arrived; null if it gets those of its GPUs
     * @param enforced the time limit that holds for it; null if that cannot be changed
     */
    record Entry(
            Assignment assignment,
            boolean inSet,
            @Nullable Outcome stop,
            @Nullable CheckpointSchedule rhythm,
            CheckpointRequestState saving,
            @Nullable Instant startedAt,
            @Nullable End end,
            @Nullable List<Integer> cores,
            @Nullable TimeLimit enforced) {
        public static Entry of(Assignment assignment, @Nullable List<Integer> cores) {
            return new Entry(
                    assignment,
                    true,
                    assignment.stop(),
                    assignment.checkpoints(),
                    CheckpointRequestState.NEVER,
                    null,
                    null,
                    cores,
                    TimeLimit.of(assignment.spec()));
        }

        public AttemptId id() {
            return assignment.id();
        }

        /**
         * Updates the entry from a new set, in which null means unlisted. The first reason to stop is kept, except that
         * any other replaces a preemption, which would wait for a save.
         */
        Entry listedAs(@Nullable Assignment listed) {
            Outcome asked = listed == null ? Outcome.CANCELLED : listed.stop();
            Outcome next = asked != null && (stop == null || stop == Outcome.PREEMPTED) ? asked : stop;
            return new Entry(
                    listed == null || end != null ? assignment : revisedBy(listed),
                    listed != null,
                    next,
                    listed == null ? null : listed.checkpoints(),
                    saving,
                    startedAt,
                    end,
                    cores,
                    enforced);
        }

        private Assignment revisedBy(Assignment listed) {
            Assignment limited = assignment.with(TimeLimit.of(listed.spec()));
            return listed.stall() == null ? limited : limited.withStall(listed.stall());
        }

        Entry with(CheckpointRequestState next) {
            return new Entry(assignment, inSet, stop, rhythm, next, startedAt, end, cores, enforced);
        }

        Entry observed(@Nullable Instant started, @Nullable End ended) {
            return new Entry(
                    assignment,
                    inSet,
                    stop,
                    rhythm,
                    saving,
                    started == null ? startedAt : started,
                    ended,
                    cores,
                    enforced);
        }

        Entry enforcing(@Nullable TimeLimit limit) {
            return new Entry(assignment, inSet, stop, rhythm, saving, startedAt, end, cores, limit);
        }

        Work asWork(@Nullable String progress) {
            return new Work(id(), assignment.gpus(), startedAt, end, progress, saving.saves(), null)
                    .enforcing(enforced);
        }
    }
}
