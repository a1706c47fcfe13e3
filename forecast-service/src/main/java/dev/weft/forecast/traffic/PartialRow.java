package dev.weft.forecast.traffic;

import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.services.TrafficRow;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * The traffic counted so far in one row of 10 minutes. {@code first} and {@code last} are the seconds within the row at
 * which counting began and ended.
 */
record PartialRow(Row row, double requests, double openSeconds, double seconds, double first, double last) {
    record Row(String service, Instant start) {}

    /** A span that crosses rows is shared between them by time. */
    static List<PartialRow> of(TrafficCounted count) {
        List<PartialRow> parts = new ArrayList<>();
        Instant end = count.from().plus(count.span());
        for (Instant from = count.from(); from.isBefore(end); ) {
            Instant start = TrafficRow.start(from);
            Instant next = start.plus(TrafficRow.LENGTH);
            double seconds = seconds(from, end.isBefore(next) ? end : next);
            parts.add(new PartialRow(
                    new Row(count.service(), start),
                    (double) count.requests() * seconds / seconds(count.from(), end),
                    count.concurrency() * seconds,
                    seconds,
                    seconds(start, from),
                    seconds(start, from) + seconds));
            from = next;
        }
        return parts;
    }

    PartialRow plus(PartialRow other) {
        return new PartialRow(
                row,
                requests + other.requests,
                openSeconds + other.openSeconds,
                seconds + other.seconds,
                Math.min(first, other.first),
                Math.max(last, other.last));
    }

    private static double seconds(Instant from, Instant to) {
        return Duration.between(from, to).toNanos() / 1e9;
    }
}
