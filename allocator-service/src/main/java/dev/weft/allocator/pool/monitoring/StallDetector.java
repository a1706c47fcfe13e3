package dev.weft.allocator.pool.monitoring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.Stall;
import dev.weft.allocator.pool.jobs.StallKind;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.PolicySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Warns and stops jobs that are idle or print nothing. Each host measures its own part, and only the allocator sees all
 * of a job's hosts.
 */
public final class StallDetector {
    private final PoolRecords records;

    StallDetector(PoolRecords records) {
        this.records = records;
    }

    /** Looks at the host's jobs again, after it has reported or fallen silent. */
    void review(TrackedHost host) {
        for (AttemptId attempt : List.copyOf(host.attempts())) {
            TrackedJob job = records.job(attempt.jobId());
            PolicySpec policy = job.spec().policy();
            boolean hasTimeout = policy.idleTimeout() != null || policy.noOutputTimeout() != null;
            if (hasTimeout && job.state() == JobState.RUNNING && allHostsAreAccountedFor(job)) {
                review(job);
            }
        }
    }

    /** A new leader leaves a warning as it is until it has heard from the job's hosts. */
    private boolean allHostsAreAccountedFor(TrackedJob job) {
        return runningHosts(records, job).stream()
                .allMatch(host ->
                        host.observed().lastSeen() != null || !host.record().reachable());
    }

    private void review(TrackedJob job) {
        LaunchedAttempt launch = requireNonNull(job.launch());
        Stall before = requireNonNullElse(launch.stall(), Stall.NONE);
        PolicySpec policy = job.spec().policy();
        Stall next = before.after(policy, kind -> lastedFor(records, job, kind));
        next.warnedAfter().forEach((kind, lasted) -> {
            if (!lasted.equals(before.warnedAfter().get(kind))) {
                String occasion = kind + "/" + job.progress().revision();
                records.send(new JobWarned(
                        records.pool(), job.id(), occasion, kind.warning(requireNonNull(kind.timeout(policy)))));
            }
        });
        if (!next.equals(before)) {
            records.update(job.with(launch.with(next)));
        }
    }

    /**
     * How long all of a running job's hosts have seen the sign at once, or empty if one has not or cannot tell. It ends
     * at the oldest of their reports, so it stops growing as soon as one of them is silent.
     */
    public static Optional<Duration> lastedFor(RecordReader records, TrackedJob job, StallKind kind) {
        if (job.state() != JobState.RUNNING) {
            return Optional.empty();
        }
        var attempt = new AttemptId(job.id(), requireNonNull(job.launch()).number());
        Instant from = Instant.MIN;
        Instant until = Instant.MAX;
        for (TrackedHost host : runningHosts(records, job)) {
            Instant reportedAt = host.observed().lastSeen();
            Optional<Duration> seen = host.observed()
                    .work(attempt)
                    .map(HostReport.Work::telemetry)
                    .map(kind::seenFor);
            if (reportedAt == null || !host.record().reachable() || seen.isEmpty()) {
                return Optional.empty();
            }
            from = Collections.max(List.of(from, reportedAt.minus(seen.get())));
            until = Collections.min(List.of(until, reportedAt));
        }
        return from.isBefore(until) ? Optional.of(Duration.between(from, until)) : Optional.empty();
    }

    private static List<TrackedHost> runningHosts(RecordReader records, TrackedJob job) {
        return requireNonNull(job.launch()).members().stream()
                .filter(member -> member.end() == null)
                .map(member -> records.hosts().get(member.host()))
                .toList();
    }
}
