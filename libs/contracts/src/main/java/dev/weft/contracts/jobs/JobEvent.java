package dev.weft.contracts.jobs;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A job or an array has entered a state, or has been warned of something.
 *
 * @param id rises by one with each event
 * @param arrayId set for a job of an array
 * @param at when admission stored the change
 * @param warning null for a change of state. A warning repeats the state and the reason that the job has.
 */
public record JobEvent(
        long id,
        String jobId,
        @Nullable String arrayId,
        String name,
        String user,
        String queue,
        Map<String, String> labels,
        JobState state,
        @Nullable Reason reason,
        Instant at,
        @Nullable Reason warning) {
    public boolean changesState() {
        return warning == null;
    }
}
