package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.backoff.BackOff;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides whether a job whose attempt has ended is started again, and when. */
public final class RetryRules {
    /** How many launches may fail for a reason that is not put down to the host. */
    public static final int LAUNCHES_BY_JOB = 3;

    /**
     * How many launches may fail for a reason that is put down to the host. Each takes that host out of use, so this
     * limits the harm if the job is really the cause.
     */
    static final int LAUNCHES_BY_HOST = 5;

    private static final BackOff BACK_OFF = new BackOff(Duration.ofSeconds(2), Duration.ofMinutes(5));

    private RetryRules() {}

    private record Retry(JobHistory.Failures failures, Duration pause) {}

    /** Returns the job queued again if its attempt has ended and another is allowed, and otherwise unchanged. */
    public static TrackedJob requeueIfAllowed(TrackedJob job, Instant now) {
        LaunchedAttempt launch = job.launch();
        if (launch == null
                || !launch.hasEnded()
                || job.isReplica()
                || job.submission().wasFound()) {
            return job;
        }
        return launch.failedMember()
                .flatMap(failedMember -> retryAfter(job, failedMember))
                .map(retry -> job.requeued(history(job, launch, retry, now)))
                .orElse(job);
    }

    /**
     * Returns the job queued again however its attempt ended. This is for a restore, when a host has reported a later
     * attempt.
     */
    public static TrackedJob superseded(TrackedJob job, Instant now) {
        LaunchedAttempt launch = requireNonNull(job.launch());
        boolean wentWrong = launch.failedMember().isPresent();
        for (LaunchedAttempt.Member member : launch.members()) {
            if (member.end() == null || !wentWrong) {
                Instant end = member.end() == null ? now : member.end().at();
                launch = launch.with(member.lost(end, "it was given up before the restore", null));
            }
        }
        TrackedJob ended = job.with(launch);
        JobHistory.Failures failures = retryAfter(ended, launch.failedMember().orElseThrow())
                .map(Retry::failures)
                .orElse(job.history().failures());
        return ended.requeued(history(ended, launch, new Retry(failures, Duration.ZERO), now));
    }

    private static Optional<Retry> retryAfter(TrackedJob job, LaunchedAttempt.Member failedMember) {
        HostReport.End end = requireNonNull(failedMember.end());
        JobHistory.Failures before = job.history().failures();
        var free = Optional.of(new Retry(JobHistory.Failures.ofRuns(before.retries()), Duration.ZERO));
        int retries = before.retries() + 1;
        Optional<Retry> retry = retries > job.spec().policy().retries()
                ? Optional.empty()
                : Optional.of(new Retry(JobHistory.Failures.ofRuns(retries), BACK_OFF.after(retries)));
        return switch (end.outcome()) {
            case SUCCEEDED, TIMED_OUT, SHUT_DOWN -> Optional.empty();
            case PREEMPTED, EVICTED -> free;
            case LOST ->
                job.isSpot()
                        ? Optional.of(
                                new Retry(JobHistory.Failures.ofRuns(before.retries()), pauseAfterLoss(job.history())))
                        : retry;
            case FAILED, CANCELLED -> retry;
            case LAUNCH_FAILED ->
                end.wasUndoneByRestore()
                        ? Optional.of(new Retry(before, BACK_OFF.after(1)))
                        : relaunch(before, failedMember.host(), end.blame());
        };
    }

    /** A spot job has no limit on its losses, so one that is lost time after time must not be launched in a loop. */
    private static Duration pauseAfterLoss(JobHistory history) {
        JobHistory.RetryBackoff last = history.setback();
        return last != null && last.attempt().outcome() == Outcome.LOST
                ? BACK_OFF.after(history.interruptions())
                : Duration.ZERO;
    }

    private static Optional<Retry> relaunch(JobHistory.Failures before, String host, HostReport.@Nullable Blame blame) {
        if (blame == HostReport.Blame.HOST_SETUP) {
            return elsewhere(before, host);
        }
        int byHost = before.launchesByHost() + (blame == HostReport.Blame.HOST ? 1 : 0);
        int byJob = before.launchesByJob() + (blame == HostReport.Blame.HOST ? 0 : 1);
        if (blame == HostReport.Blame.JOB_FOR_GOOD || byJob >= LAUNCHES_BY_JOB || byHost >= LAUNCHES_BY_HOST) {
            return Optional.empty();
        }
        Set<String> hosts = new TreeSet<>(before.hosts());
        hosts.add(host);
        return Optional.of(new Retry(
                new JobHistory.Failures(before.retries(), byJob, byHost, hosts), BACK_OFF.after(byJob + byHost)));
    }

    /**
     * A host that is not set up for the job does not use up a try. The job returns to such a host only when no other
     * could hold it, and a second refusal there fails it.
     */
    private static Optional<Retry> elsewhere(JobHistory.Failures before, String host) {
        Set<String> hosts = new TreeSet<>(before.hosts());
        return hosts.add(host)
                ? Optional.of(new Retry(
                        new JobHistory.Failures(
                                before.retries(), before.launchesByJob(), before.launchesByHost(), hosts),
                        Duration.ZERO))
                : Optional.empty();
    }

    private static JobHistory history(TrackedJob job, LaunchedAttempt launch, Retry retry, Instant now) {
        JobHistory before = job.history();
        Attempt attempt = job.attemptOf(launch);
        Job scheduled = job.forScheduler(Set.of());
        Instant start = requireNonNullElse(attempt.startedAt(), launch.assignedAt());
        double saved = launch.saves()
                .map(saves -> Times.hours(start, saves.lastAt()) * launch.workPerHour())
                .orElse(0.0);
        boolean interrupted = attempt.outcome() == Outcome.PREEMPTED || attempt.outcome() == Outcome.LOST;
        boolean runFailed = attempt.outcome() == Outcome.FAILED || attempt.outcome() == Outcome.LOST;
        return new JobHistory(
                new EarlierAttempts(
                        now,
                        scheduled.waited(launch.assignedAt()),
                        before.past().gpuHoursDone() + saved,
                        scheduled.past().saveTime()),
                before.ran().plus(launch.ran()),
                before.gpuHours() + Times.hours(launch.ran()) * launch.workPerHour(),
                before.interruptions() + (interrupted ? 1 : 0),
                retry.failures(),
                new JobHistory.RetryBackoff(
                        attempt, JobReasons.ofFailure(launch, job.spec()).orElseThrow(), now.plus(retry.pause())),
                runFailed
                        ? before.failedOnAnd(launch.failedMember().orElseThrow().host())
                        : before.failedOn(),
                before.saved());
    }
}
