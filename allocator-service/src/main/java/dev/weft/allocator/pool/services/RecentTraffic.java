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

/** What a service's gateways and load balancers have lately counted. It is not stored: their next counts restore it. */
final class RecentTraffic {
    /** The load is a mean over this long, so that noise orders no replica. */
    private static final Duration WINDOW = Duration.ofSeconds(30);

    /** Unless the mean over this shorter time differs from it by more than {@link #NOISE}, which shows a step. */
    private static final Duration LATELY = Duration.ofSeconds(10);

    private static final double NOISE = 0.2;

    /** A source is gone once it has been silent for two of its spans and this much more. */
    private static final Duration SILENCE = Duration.ofSeconds(10);

    /** A new leader has heard every gateway that has open requests after this long. */
    private static final Duration ROLL_CALL = Duration.ofSeconds(5);

    private final Map<String, Source> sources = new HashMap<>();
    private final Instant knowsAllFrom;

    private static final class Source {
        private final Deque<TrafficCounted> counts = new ArrayDeque<>();
        private Instant heardAt = Instant.EPOCH;

        TrafficCounted latest() {
            return counts.getLast();
        }

        boolean isSilent(Instant now) {
            return now.isAfter(heardAt.plus(latest().span().multipliedBy(2)).plus(SILENCE));
        }

        double load(Load unit) {
            double steady = mean(unit, WINDOW);
            double lately = mean(unit, LATELY);
            return Math.abs(lately - steady) > NOISE * steady ? lately : steady;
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

    /** {@code inherited} says that an earlier leader may have heard of sources that this one has not. */
    RecentTraffic(Instant now, boolean inherited) {
        knowsAllFrom = inherited ? now.plus(ROLL_CALL) : now;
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
            source.heardAt = now;
        }
    }

    /** Empty while no source is heard, which says nothing about the load. */
    OptionalDouble load(Load unit, Instant now) {
        return heard(now).mapToDouble(source -> source.load(unit)).reduce(Double::sum);
    }

    /**
     * Whether no request is open on the replica, and none can reach it any more. That is never known beside a load balancer
     * of the user's, nor while a gateway that had a request open there is silent.
     */
    boolean hasLeft(String replica, SetVersion drainedIn, Instant now) {
        return !now.isBefore(knowsAllFrom)
                && heard(now).findAny().isPresent()
                && heard(now)
                        .map(source -> source.latest().endpointsVersion())
                        .allMatch(version -> version != null && !version.isBefore(drainedIn))
                && sources.values().stream()
                        .allMatch(source -> source.latest().open().getOrDefault(replica, 0) == 0);
    }

    private Stream<Source> heard(Instant now) {
        return sources.values().stream().filter(source -> !source.isSilent(now));
    }
}
