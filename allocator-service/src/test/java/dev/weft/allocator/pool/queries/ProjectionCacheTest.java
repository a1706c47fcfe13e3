package dev.weft.allocator.pool.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.TestPool;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProjectionCacheTest {
    private final TestPool pool = new TestPool();

    @Test
    void aSlowProjectionIsSharedUntilItIsOldAndThenServesWhileTheNextIsMade() {
        pool.addHost("a", 8);
        Instant[] now = {Instant.EPOCH};
        List<Runnable> started = new ArrayList<>();
        // Each reading moves the clock on, so a projection takes a second.
        var projections = new ProjectionCache(() -> now[0] = now[0].plusSeconds(1), started::add);
        PoolSnapshot first = pool.queries().snapshot();
        PoolSnapshot second = pool.submit("job", 1).queries().snapshot();

        assertThat(projections.await(first, Duration.ZERO)).isEmpty();
        started.remove(0).run();
        assertThat(projections.await(second, Duration.ZERO).map(ProjectionCache.Entry::of))
                .contains(first);
        assertThat(started).isEmpty();

        now[0] = now[0].plusSeconds(2);
        assertThat(projections.await(second, Duration.ZERO).map(ProjectionCache.Entry::of))
                .contains(first);
        now[0] = now[0].plusSeconds(5);
        assertThat(projections.await(second, Duration.ZERO)).isEmpty();
        assertThat(started).hasSize(1);
    }
}
