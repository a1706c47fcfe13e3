package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.JobId;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class StoredAgesTest {
    @Test
    void aJobKeepsTheBandsThatWaitingHasWonItAcrossARestart() {
        var before = hosts(1).submit(
                        job("urgent0", 1).priority(10).minutes(1),
                        job("lowly", 1).priority(1));
        for (int minute = 1; minute <= 5; minute++) {
            before.pass(Duration.ofMinutes(1))
                    .submit(job("urgent" + minute, 1).priority(10).minutes(1))
                    .end("urgent" + (minute - 1));
        }
        var lowly = before.pool.backlog().place(new JobId("lowly"));
        assertThat(lowly.band()).isGreaterThan(2);

        var after = hosts();
        after.pool.apply(new Change.JobQueued(lowly.job()));
        after.pool.restore(before.pool.memory());
        assertThat(after.pass(Duration.ofMinutes(5))
                        .pool
                        .backlog()
                        .place(lowly.job().id())
                        .band())
                .isEqualTo(lowly.band());
    }
}
