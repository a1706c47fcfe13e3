package dev.weft.contracts.api;

import dev.weft.contracts.json.Durations;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.json.Moments;
import dev.weft.contracts.schema.ApiField;
import dev.weft.contracts.schema.ApiObject;
import dev.weft.contracts.schema.Format;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /v1/hosts/NAME/drain}. */
@ApiObject(example = "{\"by\": \"2h\", \"reason\": \"new driver\"}")
public record DrainRequest(
        @ApiField("A duration from now such as 2h, or a time as in finishBy. At once, if absent.")
        @Nullable
        @Format(TextFormat.TEXT)
        String by,

        @ApiField("Shown with the host.") @Nullable @Format(TextFormat.LINE)
        String reason,

        @ApiField(
                value = "Also stops its on-demand jobs and queues them again, once the host is out of use.",
                orElse = "false")
        Boolean evict) {
    private static final Duration FURTHEST = Duration.ofDays(3650);

    /** Many write midnight as 24:00. */
    private static final Pattern CLOCK_OR_LENGTH = Pattern.compile("([01]?\\d|2[0-4])(:[0-5]\\d){1,2}");

    /** When the host goes out of use, or null for at once. Refuses a {@code by} that is neither a time nor a duration. */
    public @Nullable Instant deadline(Instant now) {
        if (by == null) {
            return null;
        }
        var given = new JsonField("by", Json.MAPPER.stringNode(by));
        ambiguity(by, ZoneId.of("UTC")).ifPresent(complaint -> {
            throw given.invalid(complaint);
        });
        return Durations.parse(by)
                .or(() -> Moments.parse(by, now).map(time -> Duration.between(now, time)))
                .filter(ahead -> ahead.compareTo(FURTHEST) <= 0 && ahead.compareTo(FURTHEST.negated()) >= 0)
                .map(now::plus)
                .orElseThrow(() -> given.mustBe("a duration such as \"2h\", or a time such as " + Moments.EXAMPLES
                        + ", within " + FURTHEST.toDays() + " days"));
    }

    /** The complaint about a {@code by} such as 22:00, which is both a time of day and Slurm's spelling of 22 minutes. */
    public static Optional<String> ambiguity(String by, ZoneId zone) {
        String text = by.strip();
        return Durations.parse(text)
                .filter(length -> CLOCK_OR_LENGTH.matcher(text).matches())
                .map(length -> "%s is ambiguous: write \"%s %s\" for the time of day, or \"%s\" for that long from now"
                        .formatted(text, text.replaceFirst("^24", "00"), zone, Durations.write(length)));
    }
}
