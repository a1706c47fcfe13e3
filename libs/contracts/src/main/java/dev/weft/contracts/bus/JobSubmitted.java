package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.jobs.Submitter;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Admission has accepted a job, which waits for no dependency and may be started.
 *
 * @param submittedAt when its user submitted it
 * @param releasedAt when admission stopped holding it, if it ever did hold it
 * @param byAdmin whether its user submitted it as an admin; null if that was not recorded
 * @param found true if only a host vouches for the job. A host could make one up, so it is followed to the end of what has
 *     been launched, and gets no secret and no further attempt.
 * @param array its place in its array, if it has one
 * @param pools for a job that names {@code queues}, their pools in that order. Its owner's figure is for the first.
 */
public record JobSubmitted(
        String pool,
        String jobId,
        String user,
        @Nullable RunAs runAs,
        Instant submittedAt,
        JobSpec spec,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant releasedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean byAdmin,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean found,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable JobArray array,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> pools)
        implements PoolMessage.ToAllocator {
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
        this(pool, jobId, user, runAs, submittedAt, spec, null, null);
    }

    public JobSubmitted(
            String pool,
            String jobId,
            String user,
            @Nullable RunAs runAs,
            Instant submittedAt,
            JobSpec spec,
            @Nullable Instant releasedAt,
            @Nullable Boolean byAdmin) {
        this(pool, jobId, user, runAs, submittedAt, spec, releasedAt, byAdmin, null, null, null);
    }

    public JobSubmitted in(@Nullable JobArray place) {
        return new JobSubmitted(pool, jobId, user, runAs, submittedAt, spec, releasedAt, byAdmin, found, place, pools);
    }

    public JobSubmitted in(String otherPool, JobSpec there) {
        return new JobSubmitted(
                otherPool, jobId, user, runAs, submittedAt, there, releasedAt, byAdmin, found, array, pools);
    }

    public JobSubmitted among(List<String> named) {
        return new JobSubmitted(pool, jobId, user, runAs, submittedAt, spec, releasedAt, byAdmin, found, array, named);
    }

    /** A job that was submitted after the backup that the stack was restored from, as its host describes it. */
    public static JobSubmitted found(String pool, AssignmentSet.Assignment work, Instant submittedAt) {
        return new JobSubmitted(
                pool,
                work.id().jobId(),
                requireNonNull(work.submitter()).user(),
                null,
                submittedAt,
                work.spec().with(work.spec().launch().withoutSecrets()),
                null,
                false,
                true,
                null,
                null);
    }

    public Submitter submitter() {
        return Submitter.of(user, byAdmin);
    }

    public boolean wasFound() {
        return Boolean.TRUE.equals(found);
    }

    /** From when its age counts. A {@code notBefore} puts that off, so submitting a job far ahead gains it nothing. */
    public Instant agesFrom() {
        Instant notBefore = spec.policy().notBefore();
        return notBefore != null && notBefore.isAfter(submittedAt) ? notBefore : submittedAt;
    }

    /** From when it was free to start. */
    public Instant readyAt() {
        return releasedAt == null ? submittedAt : releasedAt;
    }
}
