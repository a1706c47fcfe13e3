package dev.weft.allocator.pool.jobs;

import dev.weft.allocator.backoff.BackOff;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Past;
import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decides whether a job whose attempt has ended is started again, and when. */
public final class RetryRules {
    /** The tries of a launch that fails by the job's fault, or by nobody's that the host can tell. */
    public static final int LAUNCHES_BY_JOB = 3;

    /** Bounds the hosts that one job can have taken out, should it be the job that breaks them. */
    static final int LAUNCHES_BY_HOST = 5;

    private static final BackOff BACK_OFF = new BackOff(Duration.ofSeconds(2), Duration.ofMinutes(5));

    private RetryRules() {}

    private record Another(JobHistory.Failures failures, Duration pause) {}

    /** The job queued again, if its attempt has ended and it is owed another, and else the job as it is. */
    public static TrackedJob requeueIfAllowed(TrackedJob job, Instant now) {
        LaunchedAttempt launch = job.launch();
        if (launch == null
                || !launch.hasEnded()
                || job.isReplica()
                || job.submission().wasFound()) {
            return job;
        }
        return launch.culprit()
                .flatMap(culprit -> another(job, culprit))
                .map(another -> job.requeued(history(job, launch, another, now)))
                .orElse(job);
    }

    /** The job queued again whatever became of its attempt, since a later one is known to have followed. */
    public static TrackedJob superseded(TrackedJob job, Instant now) {
        LaunchedAttempt launch = requireNonNull(job.launch());
        boolean wentWrong = launch.culprit().isPresent();
        for (LaunchedAttempt.Member member : launch.members()) {
            if (member.end() == null || !wentWrong) {
                Instant end = member.end() == null ? now : member.end().at();
                launch = launch.with(member.lost(end, "it was given up before the restore", null));
            }
        }
        TrackedJob ended = job.with(launch);
        JobHistory.Failures failures = another(ended, launch.culprit().orElseThrow())
                .map(Another::failures)
                .orElse(job.history().failures());
        return ended.requeued(history(ended, launch, new Another(failures, Duration.ZERO), now));
    }

    private static Optional<Another> another(TrackedJob job, LaunchedAttempt.Member culprit) {
        HostReport.End end = requireNonNull(culprit.end());
        JobHistory.Failures before = job.history().failures();
        var free = Optional.of(new Another(JobHistory.Failures.ofRuns(before.retries()), Duration.ZERO));
        int retries = before.retries() + 1;
        Optional<Another> retry = retries > job.spec().retries()
                ? Optional.empty()
                : Optional.of(new Another(JobHistory.Failures.ofRuns(retries), BACK_OFF.after(retries)));
        return switch (end.outcome()) {
            case SUCCEEDED, TIMED_OUT, SHUT_DOWN -> Optional.empty();
            case PREEMPTED -> free;
            case LOST ->
                job.isSpot()
                        ? Optional.of(
                                new Another(JobHistory.Failures.ofRuns(before.retries()), pauseAfterLoss(job.history())))
                        : retry;
            case FAILED, CANCELLED -> retry;
            case LAUNCH_FAILED ->
                end.wasUndoneByRestore()
                        ? Optional.of(new Another(before, BACK_OFF.after(1)))
                        : relaunch(before, culprit.host(), end.blame());
        };
    }

    /** A spot job has no limit on its losses, so one that is lost time after time must not be launched in a loop. */
    private static Duration pauseAfterLoss(JobHistory history) {
        JobHistory.Setback last = history.setback();
        return last != null && last.attempt().outcome() == Outcome.LOST
                ? BACK_OFF.after(history.interruptions())
                : Duration.ZERO;
    }

    private static Optional<Another> relaunch(JobHistory.Failures before, String host, HostReport.@Nullable Blame blame) {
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
        return Optional.of(new Another(
                new JobHistory.Failures(before.retries(), byJob, byHost, hosts), BACK_OFF.after(byJob + byHost)));
    }

    /** Costs no try. The job comes back to a host that refused it only when no other could hold it, and then fails. */
    private static Optional<Another> elsewhere(JobHistory.Failures before, String host) {
        Set<String> hosts = new TreeSet<>(before.hosts());
        return hosts.add(host)
                ? Optional.of(new Another(
                        new JobHistory.Failures(before.retries(), before.launchesByJob(), before.launchesByHost(), hosts),
                        Duration.ZERO))
                : Optional.empty();
    }

    private static JobHistory history(TrackedJob job, LaunchedAttempt launch, Another another, Instant now) {
        JobHistory before = job.history();
        Attempt attempt = launch.attempt();
        Job scheduled = job.forScheduler(Set.of());
        Instant start = requireNonNullElse(attempt.startedAt(), launch.assignedAt());
        double saved = launch.saves()
                .map(saves -> Times.hours(start, saves.lastAt()) * launch.width())
                .orElse(0.0);
        boolean interrupted = attempt.outcome() == Outcome.PREEMPTED || attempt.outcome() == Outcome.LOST;
        boolean runFailed = attempt.outcome() == Outcome.FAILED || attempt.outcome() == Outcome.LOST;
        return new JobHistory(
                new Past(
                        now,
                        scheduled.waited(launch.assignedAt()),
                        before.past().gpuHoursDone() + saved,
                        scheduled.past().saveTime()),
                before.ran().plus(launch.ran()),
                before.gpuHours() + Times.hours(launch.ran()) * launch.width(),
                before.interruptions() + (interrupted ? 1 : 0),
                another.failures(),
                new JobHistory.Setback(
                        attempt, JobReasons.ofFailure(launch, job.spec()).orElseThrow(), now.plus(another.pause())),
                runFailed ? before.failedOnAnd(launch.culprit().orElseThrow().host()) : before.failedOn(),
                before.saved());
    }
}
