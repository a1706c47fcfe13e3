package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts one service's requests in consecutive spans of time, with no gap between them. */
final class TrafficCounter {
    static final Duration BUSY_SPAN = Duration.ofSeconds(1);

    /** An idle service is reported too, since silence could as well be a gateway that is down. */
    static final Duration IDLE_SPAN = Duration.ofSeconds(30);

    private Instant from;

    /** Up to when the span is known to have been idle. */
    private Instant idleUntil;

    private Instant changedAt;
    private long requests;
    private int openNow;
    private double openNanos;
    private boolean wasBusy;
    private @Nullable SetVersion reportedVersion;

    TrafficCounter(Instant now) {
        from = now;
        idleUntil = now;
        changedAt = now;
    }

    void begin(Instant now) {
        advance(now);
        requests++;
        openNow++;
    }

    void end(Instant now) {
        advance(now);
        openNow--;
    }

    /** The spans that are due, if any. */
    List<TrafficCounted> report(String source, ServiceEndpoints endpoints, Map<String, Integer> open, Instant clock) {
        Instant now = advance(clock);
        boolean busy = requests > 0 || openNanos > 0;
        boolean watched = busy || wasBusy || !endpoints.draining().isEmpty();
        boolean due = !endpoints.version().equals(reportedVersion)
                || (watched && !now.isBefore(idleUntil.plus(BUSY_SPAN)))
                || (endpoints.exists() && !now.isBefore(from.plus(IDLE_SPAN)));
        if (!due || !now.isAfter(idleUntil)) {
            idleUntil = watched ? idleUntil : now;
            return List.of();
        }
        List<TrafficCounted> spans = new ArrayList<>();
        if (busy && idleUntil.isAfter(from)) {
            // The idle time is reported as a span of its own, so that it does not lower the rate of the burst that
            // follows.
            spans.add(cut(source, endpoints, open, idleUntil, 0, 0));
        }
        spans.add(cut(source, endpoints, open, now, requests, openNanos));
        idleUntil = now;
        requests = 0;
        openNanos = 0;
        wasBusy = busy;
        reportedVersion = endpoints.version();
        return spans;
    }

    private TrafficCounted cut(
            String source,
            ServiceEndpoints endpoints,
            Map<String, Integer> open,
            Instant to,
            long count,
            double nanos) {
        Duration span = Duration.between(from, to);
        var counted = new TrafficCounted(
                endpoints.pool(),
                endpoints.service(),
                source,
                from,
                span,
                count,
                nanos / span.toNanos(),
                endpoints.version(),
                open);
        from = to;
        return counted;
    }

    /** Time never runs back here, even if the clock is set back. */
    private Instant advance(Instant clock) {
        Instant now = clock.isAfter(changedAt) ? clock : changedAt;
        openNanos += (double) openNow * Duration.between(changedAt, now).toNanos();
        changedAt = now;
        return now;
    }
}
