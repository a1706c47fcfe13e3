package dev.weft.executor.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.executor.TestJob;
import dev.weft.executor.work.Journal;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class HostFileRoutesTest {

    private final Assignment job = TestJob.shell("j", "true")
            .of("ann")
            .as(new RunAs(1234, List.of(1234)))
            .workdir("/home/weft")
            .wanted();
    private final Journal.Entry unstarted = Journal.Entry.of(job, null);

    @Test
    void anAttemptThatDidNotStartHereIsNotRead() {
        assertThatThrownBy(() -> HostFileRoutes.readable("h", unstarted, 0))
                .hasMessage("attempt 1 of j has not started on host h, so it has no files there");
    }

    @Test
    void onlyAnExecutorThatCanBeTheJobsUserReadsItsFiles() {
        var started = new Journal.Entry(job, true, null, null, unstarted.saving(), Instant.EPOCH, null, null, null);

        assertThat(HostFileRoutes.readable("h", started, 0)).isEqualTo(job);
        assertThat(HostFileRoutes.readable("h", started, 1234)).isEqualTo(job);
        assertThatThrownBy(() -> HostFileRoutes.readable("h", started, 1000))
                .hasMessageContaining("cannot be read as uid 1234");
    }
}
