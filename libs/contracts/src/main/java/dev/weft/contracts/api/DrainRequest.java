package dev.weft.contracts.api;

import dev.weft.contracts.json.Durations;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /v1/hosts/NAME/drain}. */
@ApiObject(example = "{\"by\": \"2h\", \"reason\": \"new driver\"}")
public record DrainRequest(
        @ApiField("A time, or a duration from now such as 2h. At once, if absent.") @Nullable @Format(TextFormat.TEXT)
        String by,

        @ApiField("Shown with the host.") @Nullable @Format(TextFormat.LINE)
        String reason,

        @ApiField(
                value = "Also stops its on-demand jobs and queues them again, once the host is out of use.",
                orElse = "false")
        Boolean evict) {
    private static final Duration FURTHEST = Duration.ofDays(3650);

    /** When the host goes out of use, or null for at once. Refuses a {@code by} that is neither a time nor a duration. */
    public @Nullable Instant deadline(Instant now) {
        if (by == null) {
            return null;
        }
        return Durations.parse(by)
                .or(() -> time(by).map(time -> Duration.between(now, time)))
                .filter(ahead -> ahead.compareTo(FURTHEST) <= 0 && ahead.compareTo(FURTHEST.negated()) >= 0)
                .map(now::plus)
                .orElseThrow(() -> new JsonField("by", Json.MAPPER.stringNode(by))
                        .mustBe("a time such as \"2030-01-31T22:00:00Z\" or a duration such as \"2h\", within "
                                + FURTHEST.toDays() + " days"));
    }

    private static Optional<Instant> time(String text) {
        try {
            return Optional.of(OffsetDateTime.parse(text).toInstant());
        } catch (DateTimeParseException notATime) {
            return Optional.empty();
        }
    }
}
