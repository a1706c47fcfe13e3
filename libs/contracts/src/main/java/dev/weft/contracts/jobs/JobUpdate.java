package dev.weft.contracts.jobs;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.weft.contracts.json.Moments;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Bounds;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.JsonField;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code PATCH /v1/jobs/ID}. As in a JSON merge patch, an absent field stays as it is and null removes one.
 *
 * @param named those of {@link #REMOVABLE} that the body has, even if as null
 */
@ApiObject(example = "{\"timeLimit\": \"12h\"}")
public record JobUpdate(
        @ApiField("Counted from the start of each attempt: PT90M, 90m or Slurm's 1:30:00. Null removes it.")
        @Nullable
        @DurationBounds
        Duration timeLimit,

        @ApiField("The job is planned to end by this time: " + Moments.EXAMPLES + ". Null removes it.") @Nullable
        Instant finishBy,

        @ApiField("Higher goes first.") @Nullable @Bounds(min = 1, max = PolicySpec.MAX_PRIORITY)
        Integer priority,

        @ApiField(value = "For an admin: extends the time limit even if that breaks a reservation.", orElse = "false")
        boolean force,

        @JsonIgnore List<String> named)
        implements CrossChecked {
    /** The fields that null removes. */
    public static final List<String> REMOVABLE = List.of("timeLimit", "finishBy");

    public static JobUpdate ofPriority(int priority) {
        return new JobUpdate(null, null, priority, false, List.of());
    }

    @Override
    public JobUpdate crossCheck(JsonField given) {
        if (given.json().has("priority") && priority == null) {
            throw given.child("priority").outOfRange(1, PolicySpec.MAX_PRIORITY);
        }
        List<String> names = REMOVABLE.stream().filter(given.json()::has).toList();
        if (names.isEmpty() && priority == null) {
            throw given.child("timeLimit").invalid("or finishBy or priority is required");
        }
        return new JobUpdate(timeLimit, finishBy, priority, force, names);
    }

    public boolean changesTimeLimit() {
        return named.contains("timeLimit");
    }

    public boolean changesDeadline() {
        return named.contains("finishBy");
    }
}
