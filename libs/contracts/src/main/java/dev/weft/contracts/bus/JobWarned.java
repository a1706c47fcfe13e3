package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.Reason;
import java.util.List;

/**
 * Something that a job's owner should hear of, though the job's state has not changed. Admission makes an event of it.
 *
 * @param jobId a job's or an array's
 * @param cause tells the job's warnings apart. Only the first with each cause becomes an event, so a new leader may send
 *     again what the old one sent.
 * @param covered the causes of lesser warnings, which are no news after this one
 */
public record JobWarned(String pool, String jobId, String cause, Reason warning, List<String> covered)
        implements PoolMessage.Decision {
    public JobWarned {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(cause, "cause");
        requireNonNull(warning, "warning");
        covered = List.copyOf(covered);
    }

    public JobWarned(String pool, String jobId, String cause, Reason warning) {
        this(pool, jobId, cause, warning, List.of());
    }
}
