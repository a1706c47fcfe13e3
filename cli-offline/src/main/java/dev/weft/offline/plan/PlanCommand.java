package dev.weft.offline.plan;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.OutputFile;
import dev.weft.contracts.input.BadInputException;
import dev.weft.optimizer.BoundedPlan;
import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.simulator.scenario.Scenario;
import dev.weft.simulator.scenario.ScenarioReader;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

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
            OutputFile picture = svg == null ? null : new OutputFile("picture", svg);
            if (picture != null) {
                picture.checkIsNot(file, "the scenario itself");
            }
            show(scenario, policy.plan(scenario.problem(), fullMode), picture);
        } catch (BadInputException | NoPlanException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    private void show(Scenario scenario, PlanPolicy.Result result, @Nullable OutputFile picture) {
        Problem problem = scenario.problem();
        if (picture != null) {
            picture.write(out -> out.write(report(scenario, result).svg()));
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
                scenario,
                alone ? List.of(result) : List.of(PlanPolicy.FIFO.plan(scenario.problem(), fullMode), result));
    }
}
