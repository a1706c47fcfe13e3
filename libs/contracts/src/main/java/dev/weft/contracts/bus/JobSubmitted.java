package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.RunAs;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Admission has accepted a job, and holds it for nothing.
 *
 * @param submittedAt when its user submitted it, from which its age counts
 * @param releasedAt when admission stopped holding it, if it ever did hold it
 */
public record JobSubmitted(
        String pool,
        String jobId,
        String user,
        @Nullable RunAs runAs,
        Instant submittedAt,
        JobSpec spec,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant releasedAt)
        implements Message {
    public JobSubmitted {
        requireNonNull(pool, "pool");
        requireNonNull(jobId, "jobId");
        requireNonNull(user, "user");
        requireNonNull(submittedAt, "submittedAt");
        requireNonNull(spec, "spec");
    }

    /** A job that has not been released from a hold. */
    public JobSubmitted(
            String pool, String jobId, String user, @Nullable RunAs runAs, Instant submittedAt, JobSpec spec) {
        this(pool, jobId, user, runAs, submittedAt, spec, null);
    }

    /** From when it was free to start. */
    public Instant readyAt() {
        return releasedAt == null ? submittedAt : releasedAt;
    }

    @Override
    public Topic topic() {
        return Topic.SUBMISSIONS;
    }

    @Override
    public String key() {
        return pool;
    }
}
