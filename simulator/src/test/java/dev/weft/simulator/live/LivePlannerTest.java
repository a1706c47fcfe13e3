package dev.weft.simulator.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Planner;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.scheduling.model.ServiceDemand;
import dev.weft.scheduling.verify.Verifier;
import dev.weft.simulator.scenario.ScenarioGenerator;
import dev.weft.simulator.scenario.ScenarioReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LivePlannerTest {
    private static final Path SCENARIOS = Path.of("../examples/scenarios");

    private static Score checked(Problem problem, Planner planner) {
        Plan plan = planner.plan(problem);
        Verifier.check(problem, plan);
        return Score.of(problem, plan);
    }

    @Test
    void theLiveSchedulerComesNearTheBestKnownGrids() throws IOException {
        List<Double> shares = Files.readAllLines(SCENARIOS.resolve("reference.csv")).stream()
                .skip(1)
                .map(line -> line.split(","))
                .map(cells -> checked(
                                        ScenarioReader.read(SCENARIOS.resolve(cells[0] + ".json"))
                                                .problem(),
                                        new LivePlanner())
                                .objective()
                        / Double.parseDouble(cells[7]))
                .toList();

        assertThat(shares).hasSize(7).allMatch(share -> share >= 0.9);
        assertThat(shares.stream().mapToDouble(Double::doubleValue).average().orElseThrow())
                .isGreaterThan(0.97);
    }

    @ParameterizedTest
    @EnumSource
    void generatedDaysAreLegalAndMeetAsMuchDemandAsAPlanThatKnowsEverything(ScenarioGenerator.Family family) {
        for (int seed = 1000; seed < 1004; seed++) {
            Problem problem = ScenarioGenerator.of(family, seed).problem();

            assertThat(checked(problem, new LivePlanner()).shortfall())
                    .isLessThanOrEqualTo(checked(problem, new FastPlanner()).shortfall());
        }
    }

    @Test
    void theSameScenarioGivesTheSameGrid() {
        Problem problem =
                ScenarioGenerator.of(ScenarioGenerator.Family.TWO_HOSTS, 7).problem();

        assertThat(new LivePlanner().plan(problem)).isEqualTo(new LivePlanner().plan(problem));
    }

    @Test
    void servicesThatContendForATinyPoolStayWithinTheRules() {
        var random = new Random(1);
        for (int round = 0; round < 500; round++) {
            List<ServiceDemand> services = Stream.of("a", "b")
                    .map(id -> new ServiceDemand(
                            id,
                            random.nextInt(2),
                            4,
                            random.nextInt(3),
                            random.ints(4, 0, 5).boxed().toList(),
                            List.of()))
                    .toList();
            var job = new JobDemand(
                    "job",
                    5,
                    1 + random.nextInt(6),
                    new GpuRange(1, 1 + random.nextInt(4)),
                    random.nextInt(3),
                    List.of());
            var problem = new Problem(List.of(4), 4, 60, 0.97, 8, services, List.of(job), List.of());

            assertThat(checked(problem, new LivePlanner()).utilization()).isBetween(0.0, 100.0);
        }
    }
}
