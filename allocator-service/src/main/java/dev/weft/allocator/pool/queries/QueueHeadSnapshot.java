package dev.weft.allocator.pool.queries;

import dev.weft.scheduling.outlook.WaitReasons;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitResult;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A copy of the running jobs and of the head of the queue, which is enough to say why a job waits. Its cost does not
 * grow with the queue.
 */
final class QueueHeadSnapshot {
    private final Instant at;

    /**
     * Of the waiting jobs it has only the first of each line, those with a claim or a planned start, and those that
     * were asked about.
     */
    private final PoolState state;

    private @Nullable WaitReasons obstacles;

    QueueHeadSnapshot(PoolState pool, Instant at) {
        this.at = at;
        state = pool.copy(() -> at, 1);
    }

    Instant at() {
        return at;
    }

    synchronized Optional<FitResult.Obstacle> obstacle(WaitingLine.Place place) {
        Job job = place.job();
        if (state.backlog().place(job.id()) == null) {
            state.adopt(place);
        }
        if (obstacles == null) {
            obstacles = new WaitReasons(state);
        }
        return obstacles.of(job);
    }

    synchronized PoolState copy() {
        return state.copy(() -> at, 0);
    }

    synchronized List<Claim> claims() {
        return state.planned().claims();
    }

    synchronized Optional<WaitingLine.Place> place(JobId id) {
        return state.place(id);
    }

    synchronized HostSizes sizes() {
        return state.inventory().sizes();
    }
}
