package dev.weft.admission.services;

import dev.weft.platform.Worker;
import java.time.Duration;
import org.springframework.stereotype.Component;

/**
 * Follows the jobs that services wait for. It reads their states and not their events, so it misses none that ended
 * during the put, or while admission was down.
 */
@Component
class RevisionReleaser extends Worker {
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private final ServiceRows rows;
    private final ServiceUpdates updates;

    RevisionReleaser(ServiceRows rows, ServiceUpdates updates) {
        super("admission-rollouts");
        this.rows = rows;
        this.updates = updates;
    }

    @Override
    protected void round() throws InterruptedException {
        awaitWake(POLL_INTERVAL);
        rows.waitingForEndedJobs().forEach(updates::followDependencies);
    }
}
