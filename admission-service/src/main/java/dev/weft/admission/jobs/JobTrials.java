package dev.weft.admission.jobs;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.sharing.DryRun;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.springframework.stereotype.Component;

/**
 * Finds the risk and the start of a job that the allocator may not have yet, by having it tried on a copy of its pool.
 * The submission of a job without a deadline costs nothing here.
 */
@Component
class JobTrials {
    /** Each is a projection of the pool, so a burst of submissions must not start one for each at once. */
    private static final int MAX_AT_ONCE = 4;

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

    /** A dependency that was submitted a moment ago may still be on its way to the allocator. */
    private static final int TRIES_IF_HELD = 5;

    private static final Duration PAUSE = Duration.ofMillis(200);

    private final AllocatorQueries allocator;
    private final Dependencies dependencies;
    private final JobRows rows;
    private final Semaphore trials = new Semaphore(MAX_AT_ONCE, true);

    JobTrials(AllocatorQueries allocator, Dependencies dependencies, JobRows rows) {
        this.rows = rows;
        this.allocator = allocator;
        this.dependencies = dependencies;
    }

    /** The reply to a submission, with its risk if the allocator gives one. */
    JobView withRisk(JobView accepted) {
        if (accepted.spec().policy().finishBy() == null || accepted.state().hasEnded()) {
            return accepted;
        }
        var job = new JobSubmitted(
                accepted.pool(), accepted.id(), accepted.user(), null, accepted.submittedAt(), accepted.spec());
        if (!accepted.spec().queues().isEmpty()) {
            job = rows.findById(accepted.id())
                    .map(JobRow::queueChoice)
                    .map(QueueChoice::pools)
                    .map(job::among)
                    .orElse(job);
        }
        JobArray array = accepted.array();
        return accepted.withDeadlineRisk(
                trial(job.in(array == null ? null : array.at(0)), accepted.after(), accepted.afterAny())
                        .map(LiveJobStatus::deadlineRisk)
                        .orElse(null));
    }

    /** Adds what the allocator can say to the dry run of a job that would be held. */
    DryRun whileHeld(DryRun run, JobSubmitted job, JobRequest asked) {
        // A held job's queue is chosen only when it is released, so no pool's start is its own.
        boolean hasPool = asked.spec().queues().isEmpty();
        if (!hasPool && job.spec().policy().finishBy() == null) {
            return run;
        }
        return trial(job, asked.after(), asked.afterAny())
                .map(tried -> hasPool
                        ? new DryRun(
                                run.spec(),
                                run.pool(),
                                run.estimate(),
                                run.reason(),
                                tried.expectedStart(),
                                tried.latestStart(),
                                tried.deadlineRisk())
                        : run.withDeadlineRisk(tried.deadlineRisk()))
                .orElse(run);
    }

    /** Empty if the allocator cannot say. */
    private Optional<LiveJobStatus> trial(JobSubmitted job, List<String> after, List<String> afterAny) {
        try {
            if (!trials.tryAcquire(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                return Optional.empty();
            }
            try {
                return ask(job, after, afterAny);
            } finally {
                trials.release();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }

    private Optional<LiveJobStatus> ask(JobSubmitted job, List<String> after, List<String> afterAny)
            throws InterruptedException {
        EstimateQuery.Answer forecast =
                allocator.estimate(job).orElseGet(() -> new EstimateQuery.Answer(Estimate.fallback(job.spec()), null));
        for (int tries = 1; ; tries++) {
            DependencyStatus standing = dependencies.checkAgain(after, afterAny);
            if (standing.failure() != null) {
                return Optional.ofNullable(job.spec().policy().finishBy())
                        .map(missed -> LiveJobStatus.unplanned(job.jobId()).withDeadlineRisk(1.0));
            }
            List<String> unended = standing.unended();
            Optional<LiveJobStatus> answer =
                    allocator.dryRun(new DryRun.Question(job, forecast.estimate(), forecast.curve(), unended));
            boolean unplanned = answer.filter(tried -> tried.expectedStart() == null && tried.deadlineRisk() == null)
                    .isPresent();
            if (!unplanned || unended.isEmpty() || tries == TRIES_IF_HELD) {
                return answer;
            }
            Thread.sleep(PAUSE.toMillis());
        }
    }
}
