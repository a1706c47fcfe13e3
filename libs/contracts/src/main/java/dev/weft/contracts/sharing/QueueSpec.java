package dev.weft.contracts.sharing;

import static dev.weft.contracts.schema.TextFormat.HTTP_URL;
import static dev.weft.contracts.schema.TextFormat.NAME;
import static dev.weft.contracts.schema.TextFormat.USER_NAME;

import dev.weft.contracts.jobs.GpuRequest;
import dev.weft.contracts.jobs.PolicySpec;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A queue's rules. */
@ApiObject(example = "{\"guaranteedGpus\": 8}")
public record QueueSpec(
        @ApiField(value = "The pool whose GPUs it uses.", orElse = "default") @Format(NAME)
        String pool,

        @ApiField(value = "The users who may use it. Everyone, if absent.", expected = "an array of users' names")
        @Nullable
        List<@Format(USER_NAME) String> members,

        @ApiField(value = "The GPUs that it can count on.", orElse = "0") @Bounds(max = GpuRequest.MAX)
        int guaranteedGpus,

        @ApiField("The most that its jobs and replicas may hold at once. No cap, if absent.")
        @Nullable
        @Bounds(min = 1, max = GpuRequest.MAX)
        Integer maxGpus,

        @ApiField("The most that one user's jobs in it may hold at once. No cap, if absent.")
        @Nullable
        @Bounds(min = 1, max = GpuRequest.MAX)
        Integer maxGpusPerUser,

        @ApiField(value = "Its share of contended GPUs over time, beside the other queues' weights.", orElse = "1")
        @Bounds(aboveMin = true, max = 1_000_000)
        double weight,

        @ApiField(value = "The highest priority that its jobs may have.", orElse = "" + PolicySpec.MAX_PRIORITY)
        @Bounds(min = 1, max = PolicySpec.MAX_PRIORITY)
        int maxPriority,

        @ApiField("The time limit of a job that names none. As maxTimeLimit, if absent.") @Nullable @DurationBounds
        Duration defaultTimeLimit,

        @ApiField("The longest time limit that a job may name.") @Nullable @DurationBounds
        Duration maxTimeLimit,

        @ApiField("The idleTimeout of a GPU job that names none.") @Nullable @DurationBounds
        Duration idleTimeout,
        // The default is long enough for a short job to borrow an idle guarantee.
        @ApiField(value = "How soon the idle part of its guarantee must come back, if it is lent.", orElse = "PT15M")
        @DurationBounds(fromZero = true)
        Duration reclaimWithin,

        @ApiField(
                value = "Whether a job needs a time limit to borrow that part, rather than an estimate.",
                orElse = "true")
        boolean strict,

        @ApiField(
                value = "The users who may read the logs of, cancel and update its jobs. They may use it too.",
                expected = "an array of users' names")
        List<@Format(USER_NAME) String> admins,

        @ApiField("An http or https URL that is sent its jobs' events, signed. Only admins can read it back.")
        @Nullable
        @Format(HTTP_URL)
        String webhook)
        implements CrossChecked {
    public QueueSpec {
        members = members == null ? null : members.stream().distinct().toList();
        admins = admins == null ? List.of() : admins.stream().distinct().toList();
    }

    public QueueSpec withWebhook(@Nullable String url) {
        ObjectNode fields = Json.MAPPER.valueToTree(this);
        return Json.MAPPER.treeToValue(fields.put("webhook", url), QueueSpec.class);
    }

    @Override
    public QueueSpec crossCheck(JsonField given) {
        checkAtMost(given.child("guaranteedGpus"), guaranteedGpus, "maxGpus", maxGpus);
        checkAtMost(given.child("defaultTimeLimit"), defaultTimeLimit, "maxTimeLimit", maxTimeLimit);
        return this;
    }

    private static <T extends Comparable<T>> void checkAtMost(
            JsonField field, @Nullable T value, String limitField, @Nullable T limit) {
        if (value != null && limit != null && value.compareTo(limit) > 0) {
            throw field.invalid("is %s, which is more than %s, %s".formatted(value, limitField, limit));
        }
    }
}
