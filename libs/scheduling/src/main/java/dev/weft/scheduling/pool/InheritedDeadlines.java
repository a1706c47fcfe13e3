package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Passes a held job's deadline back to the jobs that it waits for, less its own run time. */
final class InheritedDeadlines {
    private InheritedDeadlines() {}

    /**
     * By when each awaited job must end. A deadline passes only among the jobs of one user in one queue, and only as far
     * back as it is still ahead.
     */
    static Map<JobId, Instant> of(PoolState pool, Instant now) {
        Map<JobId, Instant> dues = new HashMap<>();
        Deque<Change.JobHeld> pending = new ArrayDeque<>();
        Set<JobId> isPending = new HashSet<>();
        // Later stages are usually held later, so the newest go first, and a chain is walked once.
        for (Change.JobHeld held : pool.held().all()) {
            if (held.job().finishBy() != null) {
                pending.addFirst(held);
                isPending.add(held.job().id());
            }
        }
        while (!pending.isEmpty()) {
            Change.JobHeld held = pending.remove();
            Job job = held.job();
            isPending.remove(job.id());
            Instant due =
                    due(job, dues).minus(Times.ofHours(job.hoursLeft(job.gpus().max(), 0, WorkEstimate.MEDIAN)));
            for (JobId id : held.after()) {
                Change.JobHeld earlier = pool.held().get(id);
                WaitingLine.Place queued = pool.backlog().place(id);
                Job awaited = earlier != null ? earlier.job() : queued != null ? queued.job() : null;
                if (awaited != null
                        && awaited.owner().equals(job.owner())
                        && due.isAfter(now)
                        && due.isBefore(dues.getOrDefault(id, Instant.MAX))) {
                    dues.put(id, due);
                    if (earlier != null && isPending.add(id)) {
                        pending.add(earlier);
                    }
                }
            }
        }
        return dues;
    }

    /** The earlier of the job's own deadline and the one that it inherits; {@link Instant#MAX} if it has neither. */
    static Instant due(Job job, Map<JobId, Instant> inherited) {
        Instant passed = inherited.getOrDefault(job.id(), Instant.MAX);
        return job.finishBy() != null && job.finishBy().isBefore(passed) ? job.finishBy() : passed;
    }
}
