package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.LiveJobStatus;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.sharing.DryRun;
import dev.weft.platform.web.ApiException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Adds a reason, an expected start or end, a deadline's risk, and telemetry to unended jobs. It asks the allocator at the time of reading: the
 * answers change with every event and heartbeat, and storing them would cost a write for each job each time.
 */
@Component
class LiveStatus {
    private static final Reason PENDING = new Reason("pending", "accepted, and on its way through the scheduler");
    private static final Reason UNAVAILABLE = new Reason(
            "scheduler_unavailable",
            "the allocator does not answer; the job is stored, and is planned when it returns");

    private static final Duration NEW_DEADLINE_WAIT = Duration.ofSeconds(2);
    private static final Duration NEW_DEADLINE_POLL = Duration.ofMillis(100);

    private final AllocatorQueries allocator;

    LiveStatus(AllocatorQueries allocator) {
        this.allocator = allocator;
    }

    /** For a job that was accepted a moment ago. */
    static JobView pending(JobView job) {
        return isTrackedByAllocator(job) && !HeldReasons.isHeld(job) ? with(job, PENDING, null, null) : job;
    }

    /** Whether the allocator tracks the job: it has not ended, and is not an array's head. */
    private static boolean isTrackedByAllocator(JobView job) {
        return !job.state().hasEnded() && !job.standsForArray();
    }

    private static boolean hasOpenDeadline(JobView job) {
        return job.spec().policy().finishBy() != null && job.deadlineRisk() == null;
    }

    /** Puts a dry run to the job's pool. Empty if that gives no answer. */
    interface PoolQuery {
        Optional<LiveJobStatus> ask(DryRun.Question question);
    }

    PoolQuery askPool() {
        return allocator::dryRun;
    }

    /** For a job that has passed admission's checks, and is not stored. {@code heldFor} is why admission would keep it. */
    DryRun dryRun(JobSubmitted job, Optional<Reason> heldFor, PoolQuery askPool) {
        EstimateQuery.Answer forecast =
                allocator.estimate(job).orElseGet(() -> new EstimateQuery.Answer(Estimate.fallback(job.spec()), null));
        Estimate estimate = forecast.estimate();
        if (heldFor.isPresent()) {
            return new DryRun(job.spec(), job.pool(), estimate, heldFor.get(), null, null, null);
        }
        return askPool.ask(new DryRun.Question(job, estimate, forecast.curve(), List.of()))
                .map(now -> new DryRun(
                        job.spec(),
                        job.pool(),
                        estimate,
                        now.reason(),
                        now.expectedStart(),
                        now.latestStart(),
                        now.deadlineRisk()))
                .orElseGet(() -> new DryRun(
                        job.spec(),
                        job.pool(),
                        estimate,
                        new Reason(
                                UNAVAILABLE.code(),
                                "the job would be accepted; the allocator does not say when it would start"),
                        null,
                        null,
                        null));
    }

    /** An empty list would say that none is idle, so this fails if the allocator does not answer. */
    List<String> idleJobs() {
        return allocator
                .idleJobs()
                .orElseThrow(() -> new ApiException(
                        HttpStatus.SERVICE_UNAVAILABLE,
                        UNAVAILABLE.code(),
                        "the allocator does not answer, and only it knows which jobs are idle"));
    }

    JobView explain(JobView job) {
        return explain(List.of(job)).get(0);
    }

    /** Waits a moment for the allocator to hear of the change, since its risk is until then that of the old deadline. */
    JobView explainWithNewDeadline(JobView job) throws InterruptedException {
        if (!hasOpenDeadline(job)) {
            return explain(job);
        }
        Set<Instant> wanted = Set.of(requireNonNull(job.spec().policy().finishBy()));
        long giveUp = System.nanoTime() + NEW_DEADLINE_WAIT.toNanos();
        while (true) {
            Optional<Map<String, LiveJobStatus>> answers = allocator.jobs(List.of(job.id()));
            JobView explained = explain(List.of(job), answers).get(0);
            if (answers.map(byId -> byId.get(job.id()))
                    .filter(now -> wanted.equals(now.deadlines()))
                    .isPresent()) {
                return explained;
            } else if (answers.isEmpty() || System.nanoTime() - giveUp > 0) {
                return explained.withDeadlineRisk(null);
            }
            Thread.sleep(NEW_DEADLINE_POLL.toMillis());
        }
    }

    List<JobView> explain(List<JobView> jobs) {
        List<String> unended = jobs.stream()
                .filter(job -> isTrackedByAllocator(job) || hasOpenDeadline(job))
                .map(JobView::id)
                .toList();
        return unended.isEmpty() ? jobs : explain(jobs, allocator.jobs(unended));
    }

    private static List<JobView> explain(List<JobView> jobs, Optional<Map<String, LiveJobStatus>> answers) {
        return jobs.stream()
                .map(job -> isTrackedByAllocator(job) ? explain(job, answers) : job)
                .map(job -> hasOpenDeadline(job)
                        ? job.withDeadlineRisk(answers.map(byId -> byId.get(job.id()))
                                .map(LiveJobStatus::deadlineRisk)
                                .orElse(null))
                        : job)
                .toList();
    }

    /** The allocator may be a step ahead of what is stored here. Its answer is then about another state, and is not used. */
    private static JobView explain(JobView job, Optional<Map<String, LiveJobStatus>> answers) {
        Optional<LiveJobStatus> answer =
                answers.map(byId -> byId.get(job.id())).filter(now -> now.state() == job.state());
        if (job.state() != JobState.QUEUED) {
            return answer.map(now -> with(job, now.reason(), null, now)).orElse(job);
        } else if (HeldReasons.isHeld(job)) {
            return with(job, job.reason(), answer.orElse(null), null);
        }
        return with(
                job,
                answer.map(LiveJobStatus::reason).orElse(answers.isPresent() ? PENDING : UNAVAILABLE),
                answer.orElse(null),
                null);
    }

    private static JobView with(
            JobView job, @Nullable Reason reason, @Nullable LiveJobStatus waiting, @Nullable LiveJobStatus underWay) {
        Attempt live = underWay == null ? null : underWay.attempt();
        return new JobView(
                job.id(),
                job.spec(),
                job.after(),
                job.afterAny(),
                job.array(),
                job.user(),
                job.pool(),
                job.submittedAt(),
                job.state(),
                reason,
                waiting == null ? null : waiting.expectedStart(),
                waiting == null ? null : waiting.latestStart(),
                underWay == null ? null : underWay.expectedEnd(),
                job.deadlineRisk(),
                job.estimate(),
                job.attempts().stream()
                        .map(stored -> live != null && live.number() == stored.number() ? live : stored)
                        .toList());
    }
}
