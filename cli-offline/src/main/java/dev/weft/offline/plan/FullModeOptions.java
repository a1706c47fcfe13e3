package dev.weft.offline.plan;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.json.Durations;
import dev.weft.optimizer.FullPlanner;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Mixed into each command that runs CP-SAT: gives it {@code --time-limit}. OR-Tools loads only when it is needed. */
final class FullModeOptions {
    private static final Duration LONGEST = Duration.ofDays(1);
    /** More solver threads than this would mostly repeat each other's work. */
    private static final int MAX_WORKERS = 4;

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            converter = Converter.class,
            description = "How long full may search a scenario, such as 2m. A bare number is seconds. Default: 10s.")
    private @Nullable Duration timeLimit;

    static final class Converter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            String given = text.strip();
            return Durations.parse(given.replaceFirst("^(\\d+(\\.\\d+)?)s?$", "PT$1S"))
                    .filter(time -> time.compareTo(Duration.ZERO) > 0 && time.compareTo(LONGEST) <= 0)
                    .orElseThrow(() -> new TypeConversionException(
                            "'" + Text.printable(text) + "' is not a time above 0 and up to a day, such as 30s or 2m"));
        }
    }

    boolean hasTimeLimit() {
        return timeLimit != null;
    }

    Duration timeLimit() {
        return timeLimit == null ? FullPlanner.DEFAULT_TIME_LIMIT : timeLimit;
    }

    static int workers() {
        return Math.min(MAX_WORKERS, Runtime.getRuntime().availableProcessors());
    }

    static Optional<String> unavailable() {
        return FullPlanner.unavailable().map(reason -> "full mode is unavailable: " + Text.printable(reason));
    }

    FullPlanner planner() {
        unavailable().ifPresent(reason -> {
            throw CommandException.failed(reason);
        });
        return new FullPlanner(timeLimit(), workers());
    }
}
