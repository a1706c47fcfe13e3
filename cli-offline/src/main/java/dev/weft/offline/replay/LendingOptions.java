package dev.weft.offline.replay;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.services.ServiceSpec;
import dev.weft.simulator.replay.Demand;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The risk that a replayed service takes when Weft lends its GPUs to jobs. */
final class LendingOptions {
    @Option(
            names = "--shortfall-budget",
            paramLabel = "PERCENT",
            description = "The share of the service's demand that lending its GPUs may leave unmet. Default: "
                    + Demand.DEFAULT_SHORTFALL_BUDGET_PERCENT + ".")
    private @Nullable Double budget;

    @Option(names = "--strict", description = "Lend the service's GPUs only where that takes no risk.")
    private boolean strict;

    void check(boolean hasService) {
        if (!hasService && (strict || budget != null)) {
            throw CommandException.badInput(
                    (strict ? "--strict" : "--shortfall-budget") + " is a setting of a service, so it needs --service");
        }
        if (strict && budget != null) {
            throw CommandException.badInput("--strict takes no risk, so it cannot go with --shortfall-budget");
        }
        if (budget != null && !(budget >= 0 && budget <= ServiceSpec.MAX_SHORTFALL_BUDGET)) {
            throw CommandException.badInput("--shortfall-budget must be a percentage from 0 to "
                    + ServiceSpec.MAX_SHORTFALL_BUDGET + ", not " + budget);
        }
    }

    Demand applyTo(Demand demand) {
        return demand.lending(requireNonNullElse(budget, Demand.DEFAULT_SHORTFALL_BUDGET_PERCENT), strict);
    }
}
