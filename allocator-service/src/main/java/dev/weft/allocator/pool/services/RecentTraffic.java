package dev.weft.allocator.pool.services;

import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.services.Load;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * The recent request counts from a service's gateways and load balancers. They are not stored, since new ones soon
 * arrive.
 */
final class RecentTraffic {
    /** The load is a mean over this long, so that a brief spike does not start a replica. */
    private static final Duration WINDOW = Duration.ofSeconds(30);

    /**
     * The mean over this shorter time is used instead if the two differ by more than {@link #NOISE}, which shows a real
     * change of load.
     */
    private static final Duration SHORT_WINDOW = Duration.ofSeconds(10);

    private static final double NOISE = 0.2;

    /** A source is gone once it has been silent for two of its spans and this much more. */
    private static final Duration SILENCE = Duration.ofSeconds(10);

    /** After this long, a new leader has had a count from every gateway that has open requests. */
    private static final Duration ALL_SOURCES_REPORT_WITHIN = Duration.ofSeconds(5);

    private final Map<String, Source> sources = new HashMap<>();
    private final Instant knowsAllFrom;

    private static final class Source {
        private final Deque<TrafficCounted> counts = new ArrayDeque<>();
        private Instant reportedAt = Instant.EPOCH;

        TrafficCounted latest() {
            return counts.getLast();
        }

        boolean isSilent(Instant now) {
            return now.isAfter(reportedAt.plus(latest().span().multipliedBy(2)).plus(SILENCE));
        }

        double load(Load unit) {
            double longMean = mean(unit, WINDOW);
            double shortMean = mean(unit, SHORT_WINDOW);
            return Math.abs(shortMean - longMean) > NOISE * longMean ? shortMean : longMean;
        }

        /** Each count weighs as much as the part of the window that it covers. */
        private double mean(Load unit, Duration window) {
            Instant start = end(latest()).minus(window);
            double sum = 0;
            double weights = 0;
            for (TrafficCounted count : counts) {
                double millis = Math.max(1, count.span().toMillis());
                double weight = Math.min(millis, (double)
                        Math.max(0, Duration.between(start, end(count)).toMillis()));
                sum += weight
                        * (unit == Load.CONCURRENCY
                                ? count.concurrency()
                                : count.requests() * Duration.ofSeconds(1).toMillis() / millis);
                weights += weight;
            }
            return sum / weights;
        }
    }

    /**
     * {@code inherited} is true if the service had replicas under an earlier leader, so that gateways unknown to this
     * one may have requests open.
     */
    RecentTraffic(Instant now, boolean inherited) {
        knowsAllFrom = inherited ? now.plus(ALL_SOURCES_REPORT_WITHIN) : now;
    }

    private static Instant end(TrafficCounted count) {
        return count.from().plus(count.span());
    }

    /** A count that is repeated, or older than its source's latest, is dropped. */
    void add(TrafficCounted count, Instant now) {
        sources.values()
                .removeIf(old -> old.isSilent(now) && old.latest().open().isEmpty());
        Source source = sources.computeIfAbsent(count.source(), name -> new Source());
        if (source.counts.isEmpty()
                || source.isSilent(now)
                || count.from().isAfter(source.latest().from())) {
            source.counts.removeIf(old -> !old.from().isBefore(count.from())
                    || !end(old).isAfter(end(count).minus(WINDOW)));
            source.counts.add(count);
            source.reportedAt = now;
        }
    }

    /** Empty while no source reports, since silence does not mean that the load is zero. */
    OptionalDouble load(Load unit, Instant now) {
        return reportingSources(now).mapToDouble(source -> source.load(unit)).reduce(Double::sum);
    }

    /**
     * Whether no request is open on the replica, and every gateway has stopped routing to it. That cannot be known
     * while a user's own load balancer reports, nor while a gateway that had a request open there is silent.
     */
    boolean hasDrained(String replica, SetVersion drainedIn, Instant now) {
        return !now.isBefore(knowsAllFrom)
                && reportingSources(now).findAny().isPresent()
                && reportingSources(now)
                        .map(source -> source.latest().endpointsVersion())
                        .allMatch(version -> version != null && !version.isBefore(drainedIn))
                && sources.values().stream()
                        .allMatch(source -> source.latest().open().getOrDefault(replica, 0) == 0);
    }

    private Stream<Source> reportingSources(Instant now) {
        return sources.values().stream().filter(source -> !source.isSilent(now));
    }
}
