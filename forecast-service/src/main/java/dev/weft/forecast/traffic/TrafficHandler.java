package dev.weft.forecast.traffic;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.bus.TrafficUploaded;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * One partition's traffic. Counts come every second, so they are summed here and stored in batches. A crash may lose a
 * batch, which costs little: a row is scaled by the time that was counted.
 */
final class TrafficHandler implements Handler {
    private static final Duration STORE_EVERY = Duration.ofSeconds(10);

    /** How long after a source's last count a repeat of that is still recognised. */
    private static final Duration SOURCE_MEMORY = Duration.ofHours(6);

    private record Source(String service, String name) {}

    private final Lease lease;
    private final TrafficForecasts forecasts;
    private final TrafficRows rows;
    private final Predicate<Message> isOthers;
    private final Handler others;
    private final Map<Portion.Row, Portion> unstored = new HashMap<>();
    private final Map<Source, Instant> latestCounts = new HashMap<>();
    private Instant nextStore = Instant.MIN;
    private Instant renewedFor = Instant.MIN;

    TrafficHandler(
            Lease lease, TrafficForecasts forecasts, TrafficRows rows, Predicate<Message> isOthers, Handler others) {
        this.lease = lease;
        this.forecasts = forecasts;
        this.rows = rows;
        this.isOthers = isOthers;
        this.others = others;
    }

    @Override
    public void handle(List<Message> messages) {
        List<Message> news = new ArrayList<>();
        for (Message message : messages) {
            if (message instanceof TrafficCounted count) {
                add(count);
            } else if (message instanceof ServiceDefined
                    || message instanceof ServiceDeleted
                    || message instanceof TrafficUploaded
                    || isOthers.test(message)) {
                news.add(message);
            }
        }
        if (!news.isEmpty()) {
            lease.commit(() -> record(news));
        }
    }

    @Override
    public void tick() {
        others.tick();
        Instant now = Instant.now();
        Instant settled = TrafficForecasts.settled(now);
        boolean newRow = settled.isAfter(renewedFor);
        if (!newRow && (unstored.isEmpty() || now.isBefore(nextStore))) {
            return;
        }
        Set<String> stale = new TreeSet<>(newRow ? forecasts.servicesOf(lease.partition()) : List.of());
        unstored.keySet().stream()
                .filter(row -> row.start().isBefore(settled))
                .forEach(row -> stale.add(row.service()));
        if (!unstored.isEmpty()) {
            lease.commit(() -> rows.add(unstored.values()));
            unstored.clear();
        }
        stale.forEach(service -> lease.commit(() -> forecasts.renew(service)));
        latestCounts.values().removeIf(from -> from.isBefore(now.minus(SOURCE_MEMORY)));
        nextStore = now.plus(STORE_EVERY);
        renewedFor = settled;
    }

    private void add(TrafficCounted count) {
        var source = new Source(count.service(), count.source());
        if (count.from().isAfter(latestCounts.getOrDefault(source, Instant.MIN))
                && count.span().compareTo(TrafficRow.RETENTION) < 0) {
            latestCounts.put(source, count.from());
            Portion.of(count).forEach(portion -> unstored.merge(portion.row(), portion, Portion::plus));
        }
    }

    private void record(List<Message> news) {
        Set<String> stale = new TreeSet<>();
        for (Message message : news) {
            if (message instanceof ServiceDefined defined) {
                forecasts.define(defined, lease.partition());
                stale.add(defined.service());
            } else if (message instanceof ServiceDeleted deleted) {
                forecasts.delete(deleted, lease.partition());
                unstored.keySet().removeIf(row -> row.service().equals(deleted.service()));
            } else if (message instanceof TrafficUploaded upload) {
                rows.replace(upload);
                stale.add(upload.service());
            }
        }
        stale.forEach(forecasts::renew);
        others.handle(news.stream().filter(isOthers).toList());
    }
}
