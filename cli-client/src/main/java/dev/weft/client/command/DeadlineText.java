package dev.weft.client.command;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.PolicySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Says in plain words how a job stands with its deadline. */
public final class DeadlineText {
    private DeadlineText() {}

    /** A line for the reply to a submission, a dry run or an update, if the job has a deadline. */
    public static Optional<String> ofReply(JsonNode reply) {
        return reply.path("finishBy").stringValueOpt().map(finishBy -> {
            JsonNode risk = reply.path("deadlineRisk");
            return DisplayFormat.moment(Instant.parse(finishBy)) + ", "
                    + outlook(risk.isNumber() ? risk.doubleValue() : null);
        });
    }

    /** Empty for a job without a deadline. */
    public static Optional<String> standing(JobView job, Instant now) {
        return Optional.ofNullable(job.spec().policy().finishBy()).map(finishBy -> {
            if (job.state() == JobState.SUCCEEDED) {
                return Double.valueOf(0).equals(job.deadlineRisk()) ? "met" : "missed";
            } else if (job.state().hasEnded()) {
                return "not met";
            }
            return finishBy.isAfter(now) ? outlook(job.deadlineRisk()) : "missed";
        });
    }

    /** A sentence for a job that would be late if it ran to its time limit from {@code start}, while it can still be in time. */
    public static Optional<String> limitNote(PolicySpec policy, Instant start, Instant now) {
        Duration limit = policy.timeLimit();
        Instant finishBy = policy.finishBy();
        if (limit == null || finishBy == null || !finishBy.isAfter(now)) {
            return Optional.empty();
        }
        Duration late = limit.minus(Duration.between(start, finishBy));
        return late.toSeconds() < 1
                ? Optional.empty()
                : Optional.of("Its time limit of " + DisplayFormat.span(limit) + " outlasts the deadline by "
                        + DisplayFormat.span(late) + ", so it is in time only if it ends early.");
    }

    /** The same for a job that has not started, and that is taken to start as early as it may. */
    public static Optional<String> limitNote(PolicySpec policy, Instant now) {
        Instant notBefore = policy.notBefore();
        return limitNote(policy, notBefore != null && notBefore.isAfter(now) ? notBefore : now, now);
    }

    private static String outlook(@Nullable Double risk) {
        if (risk == null) {
            return "risk not known";
        } else if (risk < 0.01) {
            return "under 1% risk of missing it";
        }
        return (risk > 0.99 ? "over 99" : Long.toString(Math.round(risk * 100))) + "% risk of missing it";
    }
}
