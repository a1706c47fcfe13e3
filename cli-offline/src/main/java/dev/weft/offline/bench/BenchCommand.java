package dev.weft.offline.bench;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.offline.plan.CheckedLivePlanner;
import dev.weft.offline.plan.ScenarioFiles;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.fast.LinearBound;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.simulator.bench.Quality;
import dev.weft.simulator.bench.Stopwatch;
import dev.weft.simulator.live.LivePlanner;
import dev.weft.simulator.scenario.Scenario;
import dev.weft.simulator.scenario.ScenarioGenerator;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "bench", description = "Time the warm fast planner or a live cycle, or measure the quality of plans.")
public final class BenchCommand implements Runnable {
    private static final int MAX_SECONDS = 600;
    private static final int MAX_SCENARIOS = 10_000;

    @Parameters(paramLabel = "SCENARIO", description = "JSON files, as in examples/scenarios.")
    private List<Path> files = new ArrayList<>();

    @Option(
            names = "--size",
            paramLabel = "GPUSxJOBS",
            converter = ScenarioSize.Converter.class,
            description = "Also time a generated scenario, such as 4000x10000. May be repeated.")
    private List<ScenarioSize> sizes = new ArrayList<>();

    @Option(
            names = "--seed",
            paramLabel = "SEED",
            defaultValue = "1",
            description = "The seed of each --size. Default: ${DEFAULT-VALUE}.")
    private long seed;

    @Option(
            names = "--seconds",
            paramLabel = "SECONDS",
            defaultValue = "1",
            description = "How long each scenario is timed for, after the warm-up. Default: ${DEFAULT-VALUE}.")
    private double seconds;

    @Option(
            names = "--live",
            description = "Time a whole cycle of the live scheduler at step 0. Every job of a --size is then queued.")
    private boolean live;

    @Option(names = "--cpu-time", description = "Read the thread's CPU time and not the clock, for a busy machine.")
    private boolean cpuTime;

    @Option(
            names = "--quality",
            paramLabel = "COUNT",
            description = "In place of timing: compare with a far longer search, on COUNT scenarios of each family.")
    private @Nullable Integer quality;

    @Mixin
    private Output output;

    /** What {@code --json} prints for each scenario. */
    record Row(String scenario, double medianMicros, double p99Micros, int runs, double objective, double linearBound) {
        static Row of(Scenario scenario, Stopwatch.Times times, double objective) {
            Problem problem = scenario.problem();
            return new Row(
                    scenario.name(),
                    times.medianMicros(),
                    times.p99Micros(),
                    times.runs(),
                    objective,
                    Score.rounded(LinearBound.of(problem), 2));
        }
    }

    @Override
    public void run() {
        if ((quality == null) == (files.isEmpty() && sizes.isEmpty())) {
            throw CommandException.badInput("give scenario files or --size to time, or else --quality");
        }
        if (live && quality != null) {
            throw CommandException.badInput("--live is for timing, so it cannot go with --quality");
        }
        if (quality == null) {
            time();
        } else {
            compare(quality);
        }
    }

    private void time() {
        if (!(seconds > 0 && seconds <= MAX_SECONDS)) {
            throw CommandException.badInput("--seconds must be above 0 and at most " + MAX_SECONDS);
        }
        List<Scenario> scenarios = Stream.concat(
                        files.stream().map(ScenarioFiles::readPlannable),
                        sizes.stream().map(this::generate))
                .toList();
        List<Double> objectives = scenarios.stream().map(this::objective).toList();
        LongSupplier clock = cpuTime ? ManagementFactory.getThreadMXBean()::getCurrentThreadCpuTime : System::nanoTime;
        List<Stopwatch.Times> times = new Stopwatch(Duration.ofNanos((long) (seconds * 1e9)), clock)
                .time(scenarios.stream()
                        .map(scenario -> task(scenario.problem()))
                        .toList());
        List<Row> rows = IntStream.range(0, scenarios.size())
                .mapToObj(i -> Row.of(scenarios.get(i), times.get(i), objectives.get(i)))
                .toList();
        output.print(rows, out -> print(rows, out));
    }

    private Scenario generate(ScenarioSize size) {
        Scenario scenario = ScenarioGenerator.ofSize(size.gpus(), size.jobs(), seed);
        if (!live) {
            return scenario;
        }
        List<JobDemand> queued = scenario.problem().jobs().stream()
                .map(job -> new JobDemand(job.id(), job.priority(), job.gpuHours(), job.gpus(), 0, job.running()))
                .toList();
        return new Scenario(scenario.name(), scenario.problem().withJobs(queued));
    }

    private double objective(Scenario scenario) {
        try {
            return Quality.objective(scenario.problem(), live ? new CheckedLivePlanner() : new FastPlanner());
        } catch (NoPlanException refusal) {
            throw CommandException.badInput(Text.printable(scenario.name() + ": " + refusal.getMessage()));
        }
    }

    /** A cycle's decisions are not applied, so every run finds the same pool. */
    private Runnable task(Problem problem) {
        if (live) {
            PoolState pool = LivePlanner.atFirstStep(problem);
            return () -> Scheduler.decide(pool);
        }
        var planner = new FastPlanner();
        return () -> planner.plan(problem);
    }

    private static void print(List<Row> rows, PrintWriter out) {
        Table table = new Table().row("SCENARIO", "MEDIAN", "P99", "RUNS", "OBJECTIVE", "OF LINEAR BOUND");
        for (Row row : rows) {
            table.row(
                    row.scenario,
                    millis(row.medianMicros),
                    millis(row.p99Micros),
                    row.runs,
                    String.format(Locale.ROOT, "%.2f", row.objective),
                    row.linearBound > 0 ? percent(100 * row.objective / row.linearBound) : "-");
        }
        table.print(out);
    }

    private void compare(int count) {
        if (count < 1 || count > MAX_SCENARIOS) {
            throw CommandException.badInput("--quality must be from 1 to " + MAX_SCENARIOS);
        }
        List<Quality> families = Stream.of(ScenarioGenerator.Family.values())
                .map(family -> Quality.of(family, count))
                .toList();
        Table table = new Table().row("FAMILY", "MEAN", "5TH PERCENTILE", "WORST", "OF LINEAR BOUND");
        families.forEach(row -> table.row(
                row.family(),
                percent(row.mean()),
                percent(row.fifthPercentile()),
                percent(row.worst()),
                percent(row.meanOfBound())));
        output.print(families, table::print);
    }

    private static String millis(double micros) {
        return String.format(Locale.ROOT, "%.3f ms", micros / 1000);
    }

    private static String percent(double share) {
        return String.format(Locale.ROOT, "%.2f%%", share);
    }
}
