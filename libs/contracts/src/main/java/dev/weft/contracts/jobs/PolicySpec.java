package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.weft.contracts.json.Moments;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.JsonField;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** When a job may start, and how it is stopped and started again. */
public record PolicySpec(
        @ApiField("Higher goes first. If absent, " + PolicySpec.USUAL_PRIORITY
                + ", or the queue's maxPriority if that is lower.")
        @Bounds(min = 1, max = PolicySpec.MAX_PRIORITY)
        int priority,

        @ApiField(
                value = "An on-demand job is never stopped for other work. A spot job may be stopped and queued again.",
                orElse = "on_demand")
        @JsonProperty("class")
        JobClass jobClass,

        @ApiField("How the job survives being stopped. A spot job must name its mode.") @Nullable
        Checkpoint checkpoint,

        @ApiField("Stops the job after this long: PT90M, 90m or Slurm's 1:30:00. If absent, the queue's default.")
        @Nullable
        @DurationBounds
        Duration timeLimit,

        @ApiField(value = "How often it is started again after it fails or is lost.", orElse = "0") @Bounds(max = 100)
        int retries,

        @ApiField("The job is planned to end by this time, and is not stopped at it: " + Moments.EXAMPLES + ".")
        @Nullable
        Instant finishBy,

        @ApiField("Stops the job once all its GPUs have been idle for this long. If absent, the queue's default.")
        @Nullable
        @DurationBounds
        Duration idleTimeout,

        @ApiField("Stops the job once it has printed nothing for this long.") @Nullable @DurationBounds
        Duration noOutputTimeout,

        @ApiField("The job does not start before this time, which is spelled as finishBy.") @Nullable
        Instant notBefore,

        @ApiField(
                value =
                        "Whether a drain that evicts may stop an on-demand job and start it again. If not, it runs to its end.",
                orElse = "true")
        Boolean evictable)
        implements CrossChecked {
    public static final int USUAL_PRIORITY = 5;
    public static final int MAX_PRIORITY = 10;

    /** A replica is launched once, and nothing preempts it. */
    public static final PolicySpec OF_REPLICA =
            new PolicySpec(MAX_PRIORITY, JobClass.ON_DEMAND, null, null, 0, null, null, null, null, true);

    public PolicySpec {
        evictable = requireNonNullElse(evictable, true);
    }

    @Override
    public PolicySpec crossCheck(JsonField given) {
        if (jobClass == JobClass.SPOT && checkpoint == null) {
            throw given.child("checkpoint")
                    .child("mode")
                    .invalid(
                            "is required of a spot job: cooperative if it saves when asked, or none to start again from nothing");
        }
        if (jobClass == JobClass.SPOT && !evictable) {
            throw given.child("evictable").invalid("cannot be false for a spot job, which any drain stops");
        }
        return this;
    }

    /** With two of the fields whose defaults are its queue's. */
    public PolicySpec with(int priority, @Nullable Duration timeLimit) {
        return copy(priority, timeLimit, finishBy, idleTimeout);
    }

    public PolicySpec withIdleTimeout(@Nullable Duration timeout) {
        return copy(priority, timeLimit, finishBy, timeout);
    }

    public PolicySpec withFinishBy(@Nullable Instant finishBy) {
        return copy(priority, timeLimit, finishBy, idleTimeout);
    }

    private PolicySpec copy(
            int priority, @Nullable Duration timeLimit, @Nullable Instant finishBy, @Nullable Duration idleTimeout) {
        return new PolicySpec(
                priority,
                jobClass,
                checkpoint,
                timeLimit,
                retries,
                finishBy,
                idleTimeout,
                noOutputTimeout,
                notBefore,
                evictable);
    }

    /** Whether the job saves when asked. */
    public boolean cooperates() {
        return checkpoint != null && checkpoint.mode() == Checkpoint.Mode.COOPERATIVE;
    }
}
