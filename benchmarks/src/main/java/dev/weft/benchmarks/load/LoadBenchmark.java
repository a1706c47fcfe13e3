package dev.weft.benchmarks.load;

import dev.weft.client.console.Table;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code benchmarks/load.sh}. Each part gets new servers, and fails if the stack misbehaves. */
@Command(name = "load.sh", description = "Measures the services under load, on loopback.", showDefaultValues = true)
public final class LoadBenchmark implements Callable<Integer> {
    enum Part {
        submissions,
        latency,
        history,
        takeover
    }

    @Parameters(paramLabel = "PART", description = "Any of ${COMPLETION-CANDIDATES}.")
    private List<Part> parts = List.of(Part.values());

    @Option(names = "--seconds", description = "How long each rate or latency is measured.")
    private int seconds = 15;

    @Option(names = "--percent", description = "The share of the full numbers of hosts and jobs to use.")
    private int percent = 100;

    @Option(names = "--help", usageHelp = true, description = "Print this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new LoadBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        if (seconds < 1 || percent < 1) {
            System.err.println("--seconds and --percent must be at least 1");
            return CommandLine.ExitCode.USAGE;
        }
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        Duration time = Duration.ofSeconds(seconds);
        for (Part part : parts) {
            System.out.println("\n" + part);
            try (var stack = new BenchmarkStack()) {
                Table figures = switch (part) {
                    case submissions -> new ThroughputBenchmark(stack, time).measure();
                    case latency -> new LatencyBenchmark(stack, time, percent).measure();
                    case history -> new HistoryBenchmark(stack, percent).measure();
                    case takeover -> new TakeoverBenchmark(stack).measure();
                };
                figures.print(new PrintWriter(System.out, true, StandardCharsets.UTF_8));
                stack.discardFiles();
            }
        }
        return CommandLine.ExitCode.OK;
    }
}
