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
 * Handles one partition's traffic. Counts arrive every second, so they are summed in memory and stored in batches. A
 * crash may lose a batch, which matters little, because a row is scaled up for the time that was not counted.
 */
final class TrafficHandler implements Handler {
    private static final Duration STORE_EVERY = Duration.ofSeconds(10);

    /** How long after a source's last count a repeat of that is still recognised. */
    private static final Duration SOURCE_MEMORY = Duration.ofHours(6);

    private record Source(String service, String name) {}

    private final Lease lease;
    private final TrafficForecasts forecasts;
    private final TrafficStore rows;
    private final Predicate<Message> isForJobs;
    private final Handler jobHandler;
    private final Map<PartialRow.Row, PartialRow> unstored = new HashMap<>();
    private final Map<Source, Instant> latestCounts = new HashMap<>();
    private Instant nextStore = Instant.MIN;
    private Instant renewedUntil = Instant.MIN;

    TrafficHandler(
            Lease lease,
            TrafficForecasts forecasts,
            TrafficStore rows,
            Predicate<Message> isForJobs,
            Handler jobHandler) {
        this.lease = lease;
        this.forecasts = forecasts;
        this.rows = rows;
        this.isForJobs = isForJobs;
        this.jobHandler = jobHandler;
    }

    @Override
    public void handle(List<Message> messages) {
        List<Message> toRecord = new ArrayList<>();
        for (Message message : messages) {
            if (message instanceof TrafficCounted count) {
                add(count);
            } else if (message instanceof ServiceDefined
                    || message instanceof ServiceDeleted
                    || message instanceof TrafficUploaded
                    || isForJobs.test(message)) {
                toRecord.add(message);
            }
        }
        if (!toRecord.isEmpty()) {
            lease.commit(() -> record(toRecord));
        }
    }

    @Override
    public void tick() {
        jobHandler.tick();
        Instant now = Instant.now();
        Instant completeUntil = TrafficForecasts.completeUntil(now);
        boolean newRow = completeUntil.isAfter(renewedUntil);
        if (!newRow && (unstored.isEmpty() || now.isBefore(nextStore))) {
            return;
        }
        Set<String> stale = new TreeSet<>(newRow ? forecasts.servicesOf(lease.partition()) : List.of());
        unstored.keySet().stream()
                .filter(row -> row.start().isBefore(completeUntil))
                .forEach(row -> stale.add(row.service()));
        if (!unstored.isEmpty()) {
            lease.commit(() -> rows.add(unstored.values()));
            unstored.clear();
        }
        stale.forEach(service -> lease.commit(() -> forecasts.renew(service)));
        latestCounts.values().removeIf(from -> from.isBefore(now.minus(SOURCE_MEMORY)));
        nextStore = now.plus(STORE_EVERY);
        renewedUntil = completeUntil;
    }

    private void add(TrafficCounted count) {
        var source = new Source(count.service(), count.source());
        if (count.from().isAfter(latestCounts.getOrDefault(source, Instant.MIN))
                && count.span().compareTo(TrafficRow.RETENTION) < 0) {
            latestCounts.put(source, count.from());
            PartialRow.of(count).forEach(part -> unstored.merge(part.row(), part, PartialRow::plus));
        }
    }

    private void record(List<Message> toRecord) {
        Set<String> stale = new TreeSet<>();
        for (Message message : toRecord) {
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
        jobHandler.handle(toRecord.stream().filter(isForJobs).toList());
    }
}
