package dev.weft.offline.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.contracts.input.BadInputException;
import dev.weft.optimizer.BoundedPlan;
import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.simulator.scenario.Scenario;
import dev.weft.simulator.scenario.ScenarioReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft plan}. */
@Command(name = "plan", description = "Plan a scenario, and draw the grid beside FIFO's.")
public final class PlanCommand implements Runnable {
    @Parameters(paramLabel = "SCENARIO", description = "A JSON file, as in examples/scenarios.")
    private Path file;

    @Option(
            names = "--policy",
            paramLabel = "POLICY",
            defaultValue = "fast",
            description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
    private PlanPolicy policy;

    @Option(names = "--svg", paramLabel = "FILE", description = "Also draw both grids into this file.")
    private @Nullable Path svg;

    @Mixin
    private FullModeOptions fullMode;

    @Mixin
    private Output output;

    /** What {@code --json} prints. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Reply(
            String scenario,
            String policy,
            double utilization,
            double value,
            long shortfall,
            double objective,
            int completed,
            @Nullable Double bound,
            @Nullable Boolean optimal,
            List<LeftOutJobs.Reason> leftOut,
            List<List<@Nullable String>> grid) {}

    @Override
    public void run() {
        if (fullMode.hasTimeLimit() && policy != PlanPolicy.FULL) {
            throw CommandException.badInput("--time-limit is for --policy full");
        }
        try {
            Scenario scenario = ScenarioReader.read(file);
            if (svg != null) {
                checkWritable(svg);
            }
            show(scenario, policy.plan(scenario.problem(), fullMode));
        } catch (BadInputException | NoPlanException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    private void show(Scenario scenario, PlanPolicy.Result result) {
        Problem problem = scenario.problem();
        if (svg != null) {
            write(svg, report(scenario, result).svg());
        }
        Grid grid = Grid.of(problem, result.plan());
        List<LeftOutJobs.Reason> leftOut = LeftOutJobs.explain(problem, result, grid);
        Score score = result.score();
        output.print(
                new Reply(
                        scenario.name(),
                        policy.toString(),
                        score.utilization(),
                        score.value(),
                        score.shortfall(),
                        score.objective(),
                        score.completed(),
                        result.proof().map(BoundedPlan::bound).orElse(null),
                        result.proof().map(BoundedPlan::optimal).orElse(null),
                        leftOut,
                        grid.rows()),
                out -> report(scenario, result).lines(leftOut, output.colour()).forEach(out::println));
    }

    private PlanReport report(Scenario scenario, PlanPolicy.Result result) {
        boolean alone = policy == PlanPolicy.FIFO
                || FifoPlanner.whyUndefined(scenario.problem()).isPresent();
        return new PlanReport(
                scenario, alone ? List.of(result) : List.of(PlanPolicy.FIFO.plan(scenario.problem(), fullMode), result));
    }

    /** Before the search, which may be long. */
    private void checkWritable(Path picture) {
        Path folder = picture.toAbsolutePath().getParent();
        try {
            if (folder == null || Files.isDirectory(picture)) {
                throw cannotWrite(picture, "it is a folder");
            } else if (!Files.isDirectory(folder)) {
                throw cannotWrite(picture, "its folder does not exist");
            } else if (!Files.isWritable(Files.exists(picture) ? picture : folder)) {
                throw cannotWrite(picture, "permission denied");
            } else if (Files.exists(picture) && Files.exists(file) && Files.isSameFile(picture, file)) {
                throw cannotWrite(picture, "it is the scenario itself");
            }
        } catch (IOException failure) {
            throw cannotWrite(picture, String.valueOf(failure.getMessage()));
        }
    }

    private static void write(Path picture, String text) {
        try {
            Files.writeString(picture, text);
        } catch (IOException failure) {
            throw cannotWrite(picture, String.valueOf(failure.getMessage()));
        }
    }

    private static CommandException cannotWrite(Path picture, String why) {
        return CommandException.badInput(Text.printable("cannot write " + picture + ": " + why));
    }
}
