package dev.weft.offline.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.simulator.replay.Demand;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class LendingOptionsTest {
    private static Demand given(String... arguments) {
        return CommandLine.populateCommand(new LendingOptions(), arguments).applyTo(Demand.of(List.of(1L), 1));
    }

    @Test
    void theServiceGetsTheTermsThatWereGiven() {
        assertThat(given()).returns(0.1, Demand::shortfallBudgetPercent).returns(false, Demand::strict);
        assertThat(given("--shortfall-budget", "0.5").shortfallBudgetPercent()).isEqualTo(0.5);
        assertThat(given("--strict").strict()).isTrue();
    }
}
