package dev.weft.client.command;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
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

    private static String outlook(@Nullable Double risk) {
        if (risk == null) {
            return "risk not known";
        } else if (risk < 0.01) {
            return "under 1% risk of missing it";
        }
        return (risk > 0.99 ? "over 99" : Long.toString(Math.round(risk * 100))) + "% risk of missing it";
    }
}
