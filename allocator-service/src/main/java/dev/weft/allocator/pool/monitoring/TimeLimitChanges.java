package dev.weft.allocator.pool.monitoring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RestoreState;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitChanged;
import dev.weft.contracts.bus.TimeLimitRequested;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.json.Durations;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.reservations.LimitExtension;
import java.time.Duration;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Decides requests for another time limit. One for a running job is pending until each of its hosts reports that it enforces
 * the new limit, and the scheduler meanwhile plans on the longer of the two.
 */
public final class TimeLimitChanges {
    private final PoolRecords records;
    private final SchedulerView view;
    private final InstantSource clock;

    TimeLimitChanges(PoolRecords records, SchedulerView view, InstantSource clock) {
        this.records = records;
        this.view = view;
        this.clock = clock;
    }

    /** A refusal is recorded on every job, so that a repeat of the message cannot be decided differently for some. */
    public void decide(TimeLimitRequested request) {
        List<TrackedJob> jobs = request.jobIds().stream()
                .flatMap(id -> records.findJob(id).stream())
                .filter(job -> job.timeLimit().latest() < request.request())
                .toList();
        Optional<Reason> refusal = jobs.stream()
                .flatMap(job -> obstacle(job, request.limit()).stream())
                .findFirst()
                .or(() -> request.force() ? Optional.empty() : brokenReservation(jobs, request.limit()));
        for (TrackedJob job : jobs) {
            records.update(refusal.map(why -> job.with(job.timeLimit().refusing(request.request(), why)))
                    .orElseGet(() -> accept(job, request)));
        }
    }

    private Optional<Reason> obstacle(TrackedJob job, TimeLimit limit) {
        LaunchedAttempt launch = job.launch();
        if (launch == null && mayHaveRunSinceBackup(job)) {
            return refusal(
                    TimeLimitStatus.UNAVAILABLE,
                    "the stack was restored from a backup, and does not know yet what became of " + job.id());
        } else if (launch == null) {
            return Optional.empty();
        }
        Optional<Reason> ofHost = liveMembers(launch)
                .flatMap(member -> obstacle(job, member.host(), limit).stream())
                .findFirst();
        if (ofHost.isPresent()) {
            return ofHost;
        } else if (job.timeLimit().pending() != null) {
            return refusal(
                    TimeLimitStatus.NOT_YET, "the hosts of " + job.id() + " have yet to confirm an earlier change");
        }
        Duration length = limit.length();
        Duration ran =
                Duration.between(requireNonNullElse(launch.attempt().startedAt(), clock.instant()), clock.instant());
        if (length != null && job.timeLimit().current().isLongerThan(limit) && length.compareTo(ran) <= 0) {
            return refusal(
                    "time_limit_passed",
                    "%s has already run for %s, which is more than %s; cancel it to stop it now"
                            .formatted(job.id(), Durations.write(ran), Durations.write(length)));
        }
        return Optional.empty();
    }

    private boolean mayHaveRunSinceBackup(TrackedJob job) {
        RestoreState restore = records.restore();
        return restore.wasRestored()
                && (restore.holds(job)
                        || records.hosts().all().stream()
                                .anyMatch(host -> host.record().reachable() && restore.owesHistory(host)));
    }

    private Optional<Reason> obstacle(TrackedJob job, String hostName, TimeLimit limit) {
        TrackedHost host = records.hosts().get(hostName);
        HostReport.Work work = workOn(host, job).orElse(null);
        if (job.timeLimit().pending() == null && limit.equals(job.timeLimit().current())) {
            return Optional.empty();
        } else if (records.restore().owesHistory(host) || !host.record().reachable()) {
            return refusal(
                    TimeLimitStatus.UNAVAILABLE,
                    "host %s, where %s runs, cannot be told of it now".formatted(hostName, job.id()));
        } else if (work == null) {
            return refusal(TimeLimitStatus.NOT_YET, "host %s has yet to report on %s".formatted(hostName, job.id()));
        } else if (work.timeLimit() == null) {
            return refusal(
                    "executor_too_old",
                    "%s was started on host %s by an executor that is too old to change a time limit"
                            .formatted(job.id(), hostName));
        }
        return Optional.empty();
    }

    private Optional<Reason> brokenReservation(List<TrackedJob> jobs, TimeLimit limit) {
        List<JobId> ids = jobs.stream().map(job -> new JobId(job.id())).toList();
        return LimitExtension.refusal(view.state(), ids, limit.length())
                .flatMap(lent -> refusal(
                        "reservation_conflict",
                        "%s must give back what it holds by %s: %s. The longest limit that would do is %s; only an admin can force a longer one"
                                .formatted(
                                        lent.job().value(),
                                        lent.until().truncatedTo(ChronoUnit.SECONDS),
                                        lent.cause(),
                                        Durations.write(lent.longest()))));
    }

    private static Optional<Reason> refusal(String code, String message) {
        return Optional.of(new Reason(code, message));
    }

    private TrackedJob accept(TrackedJob job, TimeLimitRequested request) {
        TimeLimit limit = request.limit();
        TimeLimitStatus accepted = job.timeLimit().accepting(request.request(), limit);
        if (limit.equals(accepted.current())) {
            return job.with(accepted.confirmed());
        }
        JobSpec spec = limit.applyTo(job.spec());
        askForEstimate(job, spec);
        TrackedJob estimated = limit.isLongerThan(accepted.current()) ? withUncutEstimate(job, spec) : job;
        LaunchedAttempt launch = job.launch();
        if (launch == null) {
            return estimated.with(accepted.confirmed());
        }
        Map<String, SetVersion> sentIn = new TreeMap<>();
        liveMembers(launch)
                .forEach(member -> sentIn.put(
                        member.host(), records.sendSet(records.hosts().get(member.host()))));
        return estimated.with(accepted, sentIn);
    }

    /** For a job that has gained or lost a deadline, since the estimate of one with a deadline reaches up to its limit. */
    public void estimateAgain(TrackedJob job) {
        JobSpec spec = job.timeLimit().wanted().applyTo(job.spec());
        if (spec.policy().timeLimit() != null) {
            askForEstimate(job, spec);
        }
    }

    private void askForEstimate(TrackedJob job, JobSpec spec) {
        records.send(new TimeLimitChanged(
                records.pool(),
                job.id(),
                job.submission().user(),
                spec,
                job.submission().pools()));
    }

    /**
     * The job's estimate was cut off at its old limit, so nothing may be lent on it. Until the forecast service has made
     * another, the job is taken to use all of its new limit.
     */
    private static TrackedJob withUncutEstimate(TrackedJob job, JobSpec spec) {
        double most = Estimate.mostGpuHours(spec);
        Estimate estimate = spec.policy().timeLimit() == null
                ? Estimate.fallback(spec)
                : new Estimate(most, most, job.progress().estimate().basis());
        return job.with(new JobForecast(
                estimate, null, requireNonNullElse(job.progress().estimateRevision(), 0L)));
    }

    /** Call this with each report, before the ends in it are recorded, so that a job ends under the limit that it had. */
    void confirmOn(TrackedHost host) {
        for (AttemptId attempt : List.copyOf(host.attempts())) {
            TrackedJob job = records.job(attempt.jobId());
            if (job.timeLimit().pending() != null
                    && requireNonNull(job.launch()).members().stream().allMatch(member -> hasTakenLimit(job, member))) {
                records.update(job.with(job.timeLimit().confirmed()));
            }
        }
    }

    /** A report from before the set that has the limit may show the same figure from an earlier change. */
    private boolean hasTakenLimit(TrackedJob job, LaunchedAttempt.Member member) {
        if (member.end() != null) {
            return member.end().outcome() == Outcome.SUCCEEDED;
        }
        TrackedHost host = records.hosts().get(member.host());
        HostReport report = host.observed().report();
        return report != null
                && !report.applied()
                        .isBefore(requireNonNull(job.amendments().sentIn().get(member.host())))
                && workOn(host, job)
                        .filter(work -> job.timeLimit().wanted().equals(work.timeLimit()))
                        .isPresent();
    }

    private static Stream<LaunchedAttempt.Member> liveMembers(LaunchedAttempt launch) {
        return launch.members().stream().filter(member -> member.end() == null);
    }

    private static Optional<HostReport.Work> workOn(TrackedHost host, TrackedJob job) {
        return host.observed()
                .work(new AttemptId(job.id(), requireNonNull(job.launch()).number()));
    }
}
