package dev.weft.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class ClassDataTrainingRunTest {
    @Test
    void everyCommandOfTheTrainingRunSucceeds() throws IOException {
        assertThat(ClassDataTrainingRun.runCommands("../examples/scenarios/mixed-control.json"))
                .isEmpty();
    }
}
