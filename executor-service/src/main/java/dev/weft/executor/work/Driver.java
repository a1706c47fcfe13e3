package dev.weft.executor.work;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs one host's attempts. A driver keeps its own durable record of each, so a new instance adopts an earlier one's
 * work simply by being asked for its status. It appends an attempt's output to {@code ExecutorFolders.log} and never
 * shortens that file; masking, the size limit and retention are handled elsewhere.
 */
public interface Driver {
    /** The kinds of work that it can start now. This is thread-safe, and never blocks. */
    Set<DriverKind> kinds();

    Status status(AttemptId id);

    /** Starts the attempt, unless it was ever started or withdrawn. A failure to start shows in its status. */
    void start(LaunchPlan launch);

    /**
     * Begins to stop running work. The work ends with the first outcome that was given, unless it ends by itself first.
     */
    void stop(AttemptId id, Outcome outcome);

    /**
     * Sends running work a signal, named without {@code SIG}. Delivery is not guaranteed, and a failure is only logged.
     */
    void signal(AttemptId id, String signal);

    /**
     * Asks running work to take another time limit, which counts from its start. Work that is being stopped never takes it.
     * A failure is only logged, so ask until {@link #timeLimit} shows it.
     */
    void changeTimeLimit(AttemptId id, TimeLimit limit);

    /**
     * The limit that is enforced, even while no executor runs. Empty for work that was never started, or whose limit cannot be
     * changed because an earlier release started it.
     */
    Optional<TimeLimit> timeLimit(AttemptId id);

    /**
     * A count that changes when running work prints something that is held back from its log. It is empty while the
     * driver cannot tell, as it may be at the first call.
     */
    default OptionalLong unloggedOutput(AttemptId id) {
        return OptionalLong.of(0);
    }

    /** Gives the attempt this end and makes sure that it never starts. Does nothing if it has started already. */
    void withdraw(AttemptId id, End end);

    /** What a driver knows of an attempt. */
    sealed interface Status {}

    /** Neither started nor withdrawn. */
    record Absent() implements Status {}

    /**
     * Some process of the attempt may be alive.
     *
     * @param recheckIn how soon to ask again, for changes that the driver cannot announce
     * @param progress what it is doing before its launch, for the user to read
     */
    record Running(
            @Nullable Instant startedAt,
            Duration recheckIn,
            @Nullable String progress) implements Status {
        public Running(@Nullable Instant startedAt, Duration recheckIn) {
            this(startedAt, recheckIn, null);
        }
    }

    /** No process of the attempt is left. */
    record Ended(@Nullable Instant startedAt, End end) implements Status {}
}
