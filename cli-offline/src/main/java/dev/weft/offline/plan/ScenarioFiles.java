package dev.weft.offline.plan;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.input.BadInputException;
import dev.weft.scheduling.fast.FastPlanner;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.simulator.scenario.Scenario;
import dev.weft.simulator.scenario.ScenarioReader;
import java.nio.file.Path;

/** Reads scenarios for commands that take several, so that a bad one is refused before time is spent on the others. */
public final class ScenarioFiles {
    private ScenarioFiles() {}

    /** Throws {@link CommandException} for a file that is malformed or has no legal grid. */
    public static Scenario readPlannable(Path file) {
        try {
            Scenario scenario = ScenarioReader.read(file);
            new FastPlanner(0).plan(scenario.problem());
            return scenario;
        } catch (BadInputException | NoPlanException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }
}
