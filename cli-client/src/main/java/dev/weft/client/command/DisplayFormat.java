package dev.weft.client.command;

import static java.util.stream.Collectors.joining;

import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.ResourceSpec;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** Formats times, commands and jobs' states for people to read. */
public final class DisplayFormat {
    public static final String NONE = "-";

    private static final DateTimeFormatter MOMENT =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss xxx", Locale.ROOT).withZone(ZoneId.systemDefault());
    private static final DateTimeFormatter TIME_OF_DAY =
            DateTimeFormatter.ofPattern("HH:mm", Locale.ROOT).withZone(ZoneId.systemDefault());

    private DisplayFormat() {}

    public static String moment(Instant instant) {
        return MOMENT.format(instant);
    }

    public static String latestStart(Instant instant) {
        return "90% likely by " + moment(instant);
    }

    public static String timeOfDay(Instant instant) {
        return TIME_OF_DAY.format(instant);
    }

    /** Formats a duration in its two largest units. A negative one, which clock skew can cause, is shown as zero. */
    public static String span(Duration span) {
        if (span.toDays() > 0) {
            return span.toDays() + "d" + span.toHoursPart() + "h";
        } else if (span.toHours() > 0) {
            return span.toHours() + "h" + span.toMinutesPart() + "m";
        } else if (span.toMinutes() > 0) {
            return span.toMinutes() + "m" + span.toSecondsPart() + "s";
        }
        return Math.max(0, span.toSeconds()) + "s";
    }

    /** To three significant digits, with no trailing zeros. A whole part is never rounded. */
    public static String amount(double value) {
        BigDecimal exact = BigDecimal.valueOf(value);
        int digits = Math.max(3, exact.precision() - exact.scale());
        return exact.round(new MathContext(digits)).stripTrailingZeros().toPlainString();
    }

    /** The count, range or fraction that a job asks for. */
    public static String gpus(ResourceSpec resources) {
        return resources.gpuFraction() == null ? resources.gpus().toString() : amount(resources.gpuFraction());
    }

    /** The command as it would be typed into a shell. */
    public static String command(List<String> words) {
        return words.stream().map(Text::shellWord).collect(joining(" "));
    }

    /** The number of an array's jobs in each state. Empty for a job that is not an array. */
    public static String progress(JobView job) {
        JobArray array = job.array();
        if (array == null || array.states() == null) {
            return "";
        }
        return array.states().entrySet().stream()
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(joining(", "));
    }

    /** One line, safe to print: the job, its state, and the reason for it. */
    public static String status(JobView job) {
        return Text.printable(
                job.id() + " (" + job.spec().name() + ") " + job.state().wireName()
                        + (job.reason() == null ? "" : ": " + job.reason().message()));
    }
}
