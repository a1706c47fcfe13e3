package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.allocator.pool.queries.GridQuery;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecentAttemptsTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 1);
    private final TestHost b = pool.addHost("b", 2);

    @Test
    void theGridListsWhatEndedInTheTimeAskedForOnTheGpusThatItHad() {
        pool.submit("wide", 2).submit("narrow", 1);
        a.apply();
        b.apply();
        b.end("wide", Outcome.FAILED, 3);
        pool.pass(Duration.ofMinutes(2));

        assertThat(grid(Duration.ofMinutes(3)).past())
                .extracting(GridView.Ended::id, GridView.Ended::gpus, GridView.Ended::outcome)
                .containsExactly(tuple("wide", List.of(1, 2), Outcome.FAILED));
        assertThat(grid(Duration.ofMinutes(1)).past()).isEmpty();
    }

    @Test
    void withoutItsRowsTheGridStillListsItsJobs() {
        pool.submit("runs", 1);

        GridView grid = grid(Duration.ZERO);

        assertThat(grid.grid()).isEmpty();
        assertThat(grid.jobs()).extracting(GridView.Job::id).containsExactly("runs");
    }

    private GridView grid(Duration past) {
        return pool.queries().grid(new GridQuery(60, past, false)).get();
    }
}
