package dev.weft.offline;

import dev.weft.client.console.RootCommand;
import dev.weft.offline.bench.BenchCommand;
import dev.weft.offline.forecast.ForecastCommand;
import dev.weft.offline.plan.CompareCommand;
import dev.weft.offline.plan.PlanCommand;
import dev.weft.offline.replay.ReplayCommand;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Runs commands in this process, and keeps what they print. */
public final class Terminal {
    public final StringWriter out = new StringWriter();
    public final StringWriter err = new StringWriter();

    /** For a test that needs a JVM of its own. */
    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    private static CommandLine commandLine() {
        return RootCommand.with(List.of(
                PlanCommand.class,
                CompareCommand.class,
                BenchCommand.class,
                ReplayCommand.class,
                ForecastCommand.class));
    }

    /** Returns the exit code. */
    public int weft(String command, String... arguments) {
        return commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(Stream.concat(Stream.of(command), Stream.of(arguments)).toArray(String[]::new));
    }
}
