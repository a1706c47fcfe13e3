package dev.weft.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class ClassDataTrainingRunTest {
    @Test
    void everyRehearsedCommandRunsToItsEnd() throws IOException {
        assertThat(ClassDataTrainingRun.rehearse("../examples/scenarios/mixed-control.json"))
                .isEmpty();
    }
}
