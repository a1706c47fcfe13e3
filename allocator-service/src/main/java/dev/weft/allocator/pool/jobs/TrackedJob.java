package dev.weft.allocator.pool.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.checkpoints.SavedRanks;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.jobs.Saves;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WorkEstimate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job or a replica in the allocator's records. Its submission is stored once, and its progress each time it changes,
 * both as JSON.
 */
public record TrackedJob(JobSubmitted submission, Progress progress) {
    /** The quantile of a job's run time that is allowed for each later round of its array. */
    private static final double ROUND_QUANTILE = 0.9;

    /**
     * What has become of the job.
     *
     * @param launch the attempt under way, or the one that ended the job
     * @param revision counts the changes that were published
     * @param serving set for a service's replica
     * @param priority the latest change of priority, or null if it still has the one that it was submitted with
     * @param estimateRevision the revision of the forecast service's estimate, once one has come
     * @param curve that estimate's whole distribution
     * @param amendments null if it has the time limit and the deadline that it was submitted with
     */
    public record Progress(
            Estimate estimate,
            boolean cancelled,
            JobHistory history,
            @Nullable LaunchedAttempt launch,
            long revision,
            AssignmentSet.@Nullable Serving serving,
            @Nullable PriorityChanged priority,
            @Nullable Long estimateRevision,
            @Nullable List<Double> curve,
            @Nullable Amendments amendments) {}

    public static TrackedJob of(JobSubmitted submission, AssignmentSet.@Nullable Serving serving) {
        return new TrackedJob(
                submission,
                new Progress(
                        Estimate.fallback(submission.spec()),
                        false,
                        JobHistory.none(submission.agesFrom()),
                        null,
                        0,
                        serving,
                        null,
                        null,
                        null,
                        null));
    }

    public String id() {
        return submission.jobId();
    }

    /** With its present time limit and deadline. */
    public JobSpec spec() {
        return amendments().applyTo(submission.spec());
    }

    public Amendments amendments() {
        return requireNonNullElse(progress.amendments(), Amendments.NONE);
    }

    public TimeLimitStatus timeLimit() {
        TimeLimitStatus status = amendments().timeLimit();
        return status != null ? status : TimeLimitStatus.unchanged(TimeLimit.of(submission.spec()));
    }

    public boolean isReplica() {
        return progress.serving() != null;
    }

    public boolean isSpot() {
        return spec().policy().jobClass() == JobClass.SPOT;
    }

    public JobHistory history() {
        return progress.history();
    }

    public @Nullable LaunchedAttempt launch() {
        return progress.launch();
    }

    public boolean hasLiveAttempt() {
        LaunchedAttempt launch = launch();
        return launch != null && !launch.hasEnded();
    }

    public TrackedJob with(JobForecast forecast) {
        Long known = progress.estimateRevision();
        if (known != null && known > forecast.revision()) {
            return this;
        }
        return new TrackedJob(
                submission,
                new Progress(
                        forecast.estimate(),
                        progress.cancelled(),
                        history(),
                        launch(),
                        progress.revision(),
                        progress.serving(),
                        progress.priority(),
                        forecast.revision(),
                        forecast.curve(),
                        progress.amendments()));
    }

    public TrackedJob with(PriorityChanged change) {
        PriorityChanged known = progress.priority();
        if (known != null && known.revision() >= change.revision()) {
            return this;
        }
        return new TrackedJob(
                submission,
                new Progress(
                        progress.estimate(),
                        progress.cancelled(),
                        history(),
                        launch(),
                        progress.revision(),
                        progress.serving(),
                        change,
                        progress.estimateRevision(),
                        progress.curve(),
                        progress.amendments()));
    }

    public TrackedJob with(DeadlineChanged change) {
        return amended(amendments().with(change), progress.revision());
    }

    public TrackedJob with(TimeLimitStatus status) {
        return with(status, status.pending() == null ? Map.of() : amendments().sentIn());
    }

    /** {@code sentIn} is as in {@link Amendments}. */
    public TrackedJob with(TimeLimitStatus status, Map<String, SetVersion> sentIn) {
        return amended(new Amendments(status, sentIn, amendments().deadline()), progress.revision() + 1);
    }

    private TrackedJob amended(Amendments amendments, long revision) {
        return new TrackedJob(
                submission,
                new Progress(
                        progress.estimate(),
                        progress.cancelled(),
                        history(),
                        launch(),
                        revision,
                        progress.serving(),
                        progress.priority(),
                        progress.estimateRevision(),
                        progress.curve(),
                        amendments));
    }

    public int priority() {
        PriorityChanged change = progress.priority();
        return change == null ? spec().policy().priority() : change.priority();
    }

    public @Nullable Instant finishBy() {
        return spec().policy().finishBy();
    }

    public TrackedJob with(LaunchedAttempt launch) {
        return revised(progress.cancelled(), history(), launch);
    }

    public TrackedJob with(SavedRanks saved) {
        return saved.equals(history().saved())
                ? this
                : revised(progress.cancelled(), history().with(saved), launch());
    }

    /** A pending time limit holds from here on, since the next attempt is launched with it. */
    TrackedJob requeued(JobHistory since) {
        TrackedJob queued = revised(progress.cancelled(), since, null);
        return timeLimit().pending() == null ? queued : queued.with(timeLimit().confirmed());
    }

    public TrackedJob cancelled() {
        return progress.cancelled() ? this : revised(true, history(), launch());
    }

    private TrackedJob revised(boolean cancelled, JobHistory history, @Nullable LaunchedAttempt launch) {
        return new TrackedJob(
                submission,
                new Progress(
                        progress.estimate(),
                        cancelled,
                        history,
                        launch,
                        progress.revision() + 1,
                        progress.serving(),
                        progress.priority(),
                        progress.estimateRevision(),
                        progress.curve(),
                        progress.amendments()));
    }

    /**
     * The outcome with which the hosts must stop the attempt, or null if it may run on. When one member fails, all are
     * stopped.
     */
    public @Nullable Outcome stop() {
        LaunchedAttempt launch = launch();
        if (launch == null) {
            return null;
        } else if ((launch.stopCause() != null || launch.stallStop() != null) && !progress.cancelled()) {
            return Outcome.PREEMPTED;
        }
        return progress.cancelled() || launch.failedMember().isPresent() ? Outcome.CANCELLED : null;
    }

    /** The attempt as users read it. Only an eviction stops an on-demand job in the way that a spot job is preempted. */
    Attempt attemptOf(LaunchedAttempt launch) {
        Attempt attempt = launch.attempt();
        return attempt.outcome() == Outcome.PREEMPTED && !isSpot() ? attempt.with(Outcome.EVICTED) : attempt;
    }

    public JobState state() {
        LaunchedAttempt launch = launch();
        if (launch == null) {
            return progress.cancelled() ? JobState.CANCELLED : JobState.QUEUED;
        } else if (!launch.hasEnded()) {
            return stop() != null ? JobState.STOPPING : launch.hasStarted() ? JobState.RUNNING : JobState.STARTING;
        }
        // A job that ended by itself before a cancellation reached it keeps its own result.
        return switch (requireNonNull(launch.attempt().outcome())) {
            case SUCCEEDED -> JobState.SUCCEEDED;
            case FAILED, LAUNCH_FAILED, TIMED_OUT -> JobState.FAILED;
            case CANCELLED, PREEMPTED, EVICTED, SHUT_DOWN, LOST ->
                progress.cancelled() ? JobState.CANCELLED : JobState.FAILED;
        };
    }

    public JobChanged status() {
        LaunchedAttempt launch = launch();
        List<Attempt> latest = Stream.concat(
                        Stream.ofNullable(history().setback()).map(JobHistory.RetryBackoff::attempt),
                        Stream.ofNullable(launch).map(this::attemptOf))
                .toList();
        double earlier = spec().policy().cooperates() ? history().gpuHours() : 0;
        double gpuHours = earlier + (launch == null ? 0 : Times.hours(launch.ran()) * launch.workPerHour());
        return new JobChanged(
                submission.pool(),
                id(),
                progress.revision(),
                state(),
                JobReasons.of(this),
                latest,
                gpuHours,
                amendments().timeLimit());
    }

    /** Empty for a replica that never had GPUs. */
    public Optional<ReplicaChanged> replicaStatus() {
        return Optional.ofNullable(launch())
                .map(launch -> new ReplicaChanged(
                        submission.pool(),
                        spec().name(),
                        id(),
                        progress.revision(),
                        submission.user(),
                        spec().queue(),
                        spec().launch().secretNames(),
                        launch.attempt(),
                        spec().resources().gpuFraction()));
    }

    public AssignmentSet.Assignment assignmentFor(String host) {
        LaunchedAttempt launch = requireNonNull(launch());
        Optional<SavedRanks.Rank> left = Optional.ofNullable(history().saved())
                .flatMap(saved -> saved.leftFor(launch.hosts().indexOf(host)));
        return new AssignmentSet.Assignment(
                new AttemptId(id(), launch.number()),
                timeLimit().wanted().applyTo(spec()),
                launch.on(host).gpus(),
                launch.hosts(),
                launch.rendezvous(),
                submission.runAs(),
                launch.checkpoints(),
                stop(),
                progress.serving(),
                left.map(SavedRanks.Rank::files).orElse(null),
                submission.submitter(),
                Optional.ofNullable(launch.stallStop()).map(Reason::code).orElse(null));
    }

    private PreemptionClass preemptionClass() {
        if (isReplica()) {
            return PreemptionClass.REPLICA;
        }
        // A job that is known only from a host's history cannot be started again, so it must not be preempted.
        return !isSpot() || submission.wasFound()
                ? PreemptionClass.ON_DEMAND
                : spec().policy().cooperates() ? PreemptionClass.SPOT_SAVING : PreemptionClass.SPOT_RESTARTING;
    }

    /** The job as the scheduler sees it. */
    public Job forScheduler(Set<String> hostsToAvoid) {
        JobSpec spec = spec();
        AssignmentSet.Serving serving = progress.serving();
        EarlierAttempts past = history().past();
        Duration saveTime = Optional.ofNullable(launch())
                .flatMap(LaunchedAttempt::saves)
                .map(Saves::lastTook)
                .orElse(past.saveTime());
        return withDeadline(new Job(
                new JobId(id()),
                new JobOwner(spec.queue(), serving == null ? submission.user() : serving.service()),
                priority(),
                preemptionClass(),
                new Needs(
                        new GpuRange(
                                spec.resources().gpus().min(),
                                spec.resources().gpus().max()),
                        spec.resources().partOfGpu(),
                        new Resources(
                                spec.resources().requestedCpus(),
                                spec.resources().requestedMemoryBytes()),
                        spec.resources().isolation() == Isolation.EXCLUSIVE,
                        HostTraits.neededBy(spec),
                        hostsToAvoid,
                        null,
                        serving == null ? null : submission.user()),
                submission.agesFrom(),
                work(),
                timeLimit().longest().length(),
                new EarlierAttempts(past.queuedAt(), past.waited(), past.gpuHoursDone(), saveTime),
                history().failedHosts()));
    }

    /**
     * The jobs of an array with a {@code maxRunning} run in rounds. Each is planned to leave time for the later rounds, or
     * the first would yield until only they themselves could end in time.
     */
    private Job withDeadline(Job job) {
        Instant finishBy = finishBy();
        JobArray array = submission.array();
        if (finishBy == null || array == null || array.maxRunning() == null || array.behind() < array.maxRunning()) {
            return job.withFinishBy(finishBy);
        }
        int laterRounds = array.behind() / array.maxRunning();
        double round = job.with(EarlierAttempts.none(job.submittedAt()))
                .hoursLeft(job.gpus().min(), 0, ROUND_QUANTILE);
        return job.withFinishBy(finishBy.minus(Times.ofHours(laterRounds * round)));
    }

    private WorkEstimate work() {
        if (isReplica()) {
            return WorkEstimate.ENDLESS;
        }
        List<Double> curve = progress.curve();
        Estimate estimate = progress.estimate();
        return curve != null
                ? new WorkEstimate(curve)
                : WorkEstimate.of(estimate.p50GpuHours(), estimate.p90GpuHours());
    }
}
