package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.contracts.json.WireName;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.CrossChecked;
import dev.weft.contracts.schema.DurationBounds;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a job survives being stopped. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Checkpoint(
        @ApiField(value = "Cooperative if the job saves when asked; none to start again from nothing.", required = true)
        Mode mode,

        @ApiField("Sent with each request to save, such as USR1.") @Nullable @Format(TextFormat.SIGNAL)
        String signal,

        @ApiField("The time between periodic saves. If absent, the scheduler chooses.")
        @Nullable
        @DurationBounds(max = "30d")
        Duration interval,
        // The bound is short, since whoever needs the GPUs waits this long.
        @ApiField("How long a save before a stop may take. If absent, the host's setting.")
        @Nullable
        @DurationBounds(max = "1h")
        Duration grace)
        implements CrossChecked {
    public Checkpoint {
        requireNonNull(mode, "mode");
    }

    @Override
    public Checkpoint crossCheck(JsonField given) {
        for (String name : List.of("signal", "interval", "grace")) {
            if (mode == Mode.NONE && given.child(name).isPresent()) {
                throw given.child(name).invalid("needs the mode cooperative");
            }
        }
        return this;
    }

    public enum Mode implements WireName {
        /** The job saves when Weft asks, and resumes from what it saved. */
        COOPERATIVE,
        /** The owner accepts starting again from nothing. */
        NONE
    }
}
