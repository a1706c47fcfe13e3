package dev.weft.allocator.leader;

import dev.weft.allocator.pool.DeadlineWatch;
import dev.weft.platform.Worker;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.springframework.stereotype.Component;

/** Checks each pool's deadlines, whether or not anyone reads its jobs. No cycle waits for the projection that this needs. */
@Component
class DeadlineWorker extends Worker {
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    /** The pause is this many times as long as the last round, so that a long queue does not keep a core busy. */
    private static final int PAUSE_PER_WORK = 20;

    private final Leaders leaders;
    private Duration pause = SHORTEST_PAUSE;

    DeadlineWorker(Leaders leaders) {
        super("weft-deadlines");
        this.leaders = leaders;
    }

    @Override
    protected void round() throws InterruptedException {
        if (awaitWake(pause)) {
            return;
        }
        long start = System.nanoTime();
        for (Leader leader : leaders.all()) {
            for (DeadlineWatch watch : leader.deadlineWatches()) {
                leader.runBetweenCycles(leader.betweenCycles(watch::check).get());
            }
        }
        Duration rest = Duration.ofNanos(System.nanoTime() - start).multipliedBy(PAUSE_PER_WORK);
        pause = Collections.max(List.of(SHORTEST_PAUSE, Collections.min(List.of(rest, LONGEST_PAUSE))));
    }
}
