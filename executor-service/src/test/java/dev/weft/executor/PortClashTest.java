package dev.weft.executor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class PortClashTest extends OnOneHost {
    @Test
    void aJobThatFailsBesideAnotherWithItsPortIsToldSo() throws IOException {
        TestJob first = TestJob.held("first", 1).on(0);
        TestJob clashing = TestJob.held("clashing", 1).on(1);
        TestJob apart = TestJob.held("apart", 1).on(2);
        executor.assign(declaring(first, 8888), declaring(clashing, 8888), declaring(apart, 6006));
        for (TestJob job : List.of(first, clashing, apart)) {
            assertThat(executor.printedPid(job)).isPositive();
        }

        executor.release(apart);
        assertThat(executor.endOf(apart).detail()).isNull();
        executor.release(clashing);
        assertThat(executor.endOf(clashing).detail()).contains("another job on this host declares port 8888");
        executor.release(first);
        assertThat(executor.endOf(first).detail()).isNull();
    }

    private static Assignment declaring(TestJob job, int port) {
        ObjectNode assignment = Json.MAPPER.valueToTree(job.wanted());
        assignment.withObjectProperty("spec").putArray("ports").add(port);
        return Json.MAPPER.treeToValue(assignment, Assignment.class);
    }
}
