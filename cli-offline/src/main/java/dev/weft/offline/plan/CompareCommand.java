package dev.weft.offline.plan;

import static dev.weft.offline.plan.PlanFormat.decimal;

import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.Problem;
import dev.weft.simulator.bench.Stopwatch;
import dev.weft.simulator.scenario.Scenario;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "compare", description = "Score FIFO, fast and full on scenarios, beside a proven bound.")
public final class CompareCommand implements Runnable {
    /** How long fast is timed on each scenario. */
    private static final Duration TIMING_PERIOD = Duration.ofMillis(500);

    @Parameters(paramLabel = "SCENARIO", arity = "1..*", description = "JSON files, as in examples/scenarios.")
    private List<Path> files;

    @Option(
            names = "--race",
            description = "Also time fast, and CP-SAT from cold until it scores as high or reaches the time limit.")
    private boolean race;

    @Mixin
    private FullModeOptions fullMode;

    @Mixin
    private Output output;

    @Override
    public void run() {
        List<Scenario> scenarios =
                files.stream().map(ScenarioFiles::readPlannable).toList();
        FullModeOptions.unavailable().ifPresent(reason -> output.err().println("weft: " + reason));
        List<Problem> problems = scenarios.stream().map(Scenario::problem).toList();
        Optional<List<Stopwatch.Times>> times = race
                ? Optional.of(new Stopwatch(TIMING_PERIOD, System::nanoTime)
                        .time(problems.stream()
                                .<Runnable>map(problem -> () -> new FastPlanner().plan(problem))
                                .toList()))
                : Optional.empty();
        List<Comparison> comparisons = new ArrayList<>();
        for (Scenario scenario : scenarios) {
            int index = comparisons.size();
            Optional<Double> fastMicros = times.map(all -> all.get(index).medianMicros());
            comparisons.add(Comparison.of(scenario, fullMode, fastMicros));
        }
        output.print(comparisons, out -> {
            printScores(comparisons, out);
            if (race) {
                out.println();
                printRaces(comparisons, out);
            }
        });
    }

    private static void printScores(List<Comparison> comparisons, PrintWriter out) {
        Table table = new Table().row("SCENARIO", "FIFO", "FIFO, MEAN", "FAST", "FULL", "BOUND");
        for (Comparison row : comparisons) {
            Double bound = row.bound();
            table.row(
                    row.scenario(),
                    cell(row.fifo()),
                    cell(row.fifoMean()),
                    cell(row.fast()),
                    cell(row.full()),
                    bound == null ? "-" : decimal(bound) + (Boolean.TRUE.equals(row.optimal()) ? " reached" : ""));
        }
        table.print(out);
        out.println();
        out.println(
                "Each cell is utilization, value and completed jobs; * marks unmet demand, which the bound counts.");
        out.println("FIFO's mean is over " + Comparison.ORDERINGS + " orderings of the jobs that arrive together.");
    }

    private static String cell(Comparison.@Nullable Figures figures) {
        return figures == null
                ? "-"
                : String.format(
                        Locale.ROOT,
                        "%5.1f%% %7.2f %4s%s",
                        figures.utilization(),
                        figures.value(),
                        PlanFormat.plain(Math.round(10 * figures.completed()) / 10.0),
                        figures.shortfall() > 0 ? "*" : "");
    }

    private static void printRaces(List<Comparison> comparisons, PrintWriter out) {
        Table table = new Table().row("SCENARIO", "OBJECTIVE", "FAST", "CP-SAT FROM COLD", "RATIO");
        for (Comparison row : comparisons) {
            Comparison.SolverTiming race = row.race();
            if (race == null) {
                table.row(row.scenario(), decimal(row.fast().objective()), "-", row.full() == null ? "-" : "too large");
                continue;
            }
            String over = race.solverReached() ? "" : "over ";
            table.row(
                    row.scenario(),
                    decimal(row.fast().objective()),
                    decimal(race.fastMicros() / 1000) + " ms",
                    over + race.solverMicros() / 1000 + " ms",
                    over + (long) (race.solverMicros() / race.fastMicros()));
        }
        table.print(out);
    }
}
