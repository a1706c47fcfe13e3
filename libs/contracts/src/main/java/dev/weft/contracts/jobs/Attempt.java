package dev.weft.contracts.jobs;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One launch of a job.
 *
 * @param number counts from 1
 * @param hosts in rank order
 * @param gpus UUIDs, host by host
 * @param detail how it ended, where the outcome and the exit code do not say it, and whether it began without its checkpoint
 * @param checkpointInterval the time between the periodic saves that it is asked for
 * @param telemetry for each host that has sent any
 * @param idleFor while it runs, how long all its GPUs on all its hosts have been idle; null if one is busy or unknown
 */
public record Attempt(
        int number,
        List<String> hosts,
        List<String> gpus,
        @Nullable Instant startedAt,
        @Nullable Instant endedAt,
        @Nullable Integer exitCode,
        @Nullable Outcome outcome,
        @Nullable String detail,
        @Nullable Duration checkpointInterval,
        @Nullable Saves saves,
        List<Telemetry> telemetry,
        @Nullable Duration idleFor) {
    public Attempt with(Outcome ending) {
        return new Attempt(
                number,
                hosts,
                gpus,
                startedAt,
                endedAt,
                exitCode,
                ending,
                detail,
                checkpointInterval,
                saves,
                telemetry,
                idleFor);
    }
}
