package dev.weft.client.command;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.json.Durations;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --timeout} of a command that waits. */
public final class TimeoutOption {
    /** The exit code that timeout(1) uses. */
    public static final int TIMED_OUT = 124;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Give up after this long, such as 90s or 2h. A bare number is seconds. The work goes on.")
    private @Nullable String timeout;

    public boolean isGiven() {
        return timeout != null;
    }

    /** Refuses a value that is no length of time. */
    public Duration limit() {
        if (timeout == null) {
            return ChronoUnit.FOREVER.getDuration();
        }
        String given = timeout.strip();
        return Durations.parse(given.matches("\\d+") ? given + "s" : given)
                .filter(limit -> !limit.isNegative())
                .orElseThrow(() ->
                        CommandException.badInput("--timeout must be a length of time such as 90s or 2h, and is \""
                                + Text.printable(given) + "\""));
    }
}
