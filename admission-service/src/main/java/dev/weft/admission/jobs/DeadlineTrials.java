package dev.weft.admission.jobs;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.sharing.DryRun;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Finds the risk of a job that the allocator may not have yet, by having it tried on a copy of its pool. A job without a
 * deadline costs nothing here.
 */
@Component
class DeadlineTrials {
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

    DeadlineTrials(AllocatorQueries allocator, Dependencies dependencies, JobRows rows) {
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
        return accepted.withDeadlineRisk(riskOf(job, accepted.array(), accepted.after(), accepted.afterAny()));
    }

    /** Null if the job has no deadline, or the allocator cannot say. */
    @Nullable
    Double riskOf(JobSubmitted job, @Nullable JobArray array, List<String> after, List<String> afterAny) {
        if (job.spec().policy().finishBy() == null) {
            return null;
        }
        try {
            if (!trials.tryAcquire(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                return null;
            }
            try {
                return ask(job.in(array == null ? null : array.at(0)), after, afterAny);
            } finally {
                trials.release();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return null;
        }
    }

    private @Nullable Double ask(JobSubmitted job, List<String> after, List<String> afterAny)
            throws InterruptedException {
        EstimateQuery.Answer forecast =
                allocator.estimate(job).orElseGet(() -> new EstimateQuery.Answer(Estimate.fallback(job.spec()), null));
        for (int tries = 1; ; tries++) {
            DependencyStatus standing = dependencies.checkAgain(after, afterAny);
            if (standing.failure() != null) {
                return 1.0;
            }
            List<String> unended = standing.unended();
            Optional<LiveJobStatus> answer =
                    allocator.dryRun(new DryRun.Question(job, forecast.estimate(), forecast.curve(), unended));
            Double risk = answer.map(LiveJobStatus::deadlineRisk).orElse(null);
            if (risk != null || answer.isEmpty() || unended.isEmpty() || tries == TRIES_IF_HELD) {
                return risk;
            }
            Thread.sleep(PAUSE.toMillis());
        }
    }
}
