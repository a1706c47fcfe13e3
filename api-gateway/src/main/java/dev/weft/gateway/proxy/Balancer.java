package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.contracts.bus.TrafficCounted;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One service's replicas, and the requests open on each. One lock covers choosing and reporting, so a report that names
 * a version of the endpoints has counted every request that was routed by an earlier one.
 */
final class Balancer {
    /** How often a waiting request checks whether a skipped replica may be tried again. */
    private static final Duration RECHECK_INTERVAL = Duration.ofMillis(250);

    private final Map<String, Integer> open = new HashMap<>();
    private final Map<Endpoint, Long> skippedUntilNanos = new HashMap<>();
    private final TrafficCounter counter;
    private ServiceEndpoints endpoints;
    private int turn;

    Balancer(ServiceEndpoints endpoints, Instant now) {
        this.endpoints = endpoints;
        counter = new TrafficCounter(now);
    }

    /**
     * Versions can be compared only within a pool. If a service is created again in another pool, a late deletion from
     * the old pool must not remove it.
     */
    synchronized void update(ServiceEndpoints update) {
        if (update.pool().equals(endpoints.pool()) ? endpoints.version().isBefore(update.version()) : update.exists()) {
            endpoints = update;
            skippedUntilNanos.keySet().retainAll(update.ready());
            notifyAll();
        }
    }

    synchronized boolean exists() {
        return endpoints.exists();
    }

    synchronized void begin() {
        counter.begin(Instant.now());
    }

    synchronized void end() {
        counter.end(Instant.now());
    }

    /** The least busy ready replica, which must be {@link #release}d; empty if none came by the deadline. */
    synchronized Optional<Endpoint> acquire(long deadlineNanos) throws InterruptedException {
        while (endpoints.exists() && deadlineNanos - System.nanoTime() > 0) {
            Endpoint chosen = leastBusy();
            if (chosen != null) {
                open.merge(chosen.replica(), 1, Integer::sum);
                return Optional.of(chosen);
            }
            TimeUnit.NANOSECONDS.timedWait(
                    this, Math.min(RECHECK_INTERVAL.toNanos(), deadlineNanos - System.nanoTime()));
        }
        return Optional.empty();
    }

    synchronized void release(Endpoint replica) {
        open.computeIfPresent(replica.replica(), (name, count) -> count == 1 ? null : count - 1);
    }

    /**
     * Skips an unreachable replica for a while. It has no open requests, so it would otherwise be chosen every time.
     */
    synchronized void skip(Endpoint replica, Duration duration) {
        skippedUntilNanos.put(replica, System.nanoTime() + duration.toNanos());
    }

    synchronized List<TrafficCounted> report(String source) {
        return counter.report(source, endpoints, open, Instant.now());
    }

    /** Equally busy replicas take turns. */
    private @Nullable Endpoint leastBusy() {
        List<Endpoint> ready = endpoints.ready();
        Endpoint best = null;
        int least = Integer.MAX_VALUE;
        int first = turn;
        for (int i = 0; i < ready.size(); i++) {
            int place = (first + i) % ready.size();
            Endpoint replica = ready.get(place);
            int busy = open.getOrDefault(replica.replica(), 0);
            Long skippedUntil = skippedUntilNanos.get(replica);
            if (busy < least && (skippedUntil == null || System.nanoTime() - skippedUntil > 0)) {
                best = replica;
                least = busy;
                turn = place + 1;
            }
        }
        return best;
    }
}
