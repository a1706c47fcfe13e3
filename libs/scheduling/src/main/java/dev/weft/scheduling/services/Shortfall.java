package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What lending has cost a service in the last seven days, and the risk that it can therefore take. A budget is not saved up. */
public final class Shortfall {
    private static final Duration WINDOW = Duration.ofDays(7);
    private static final Duration PERIOD = Duration.ofHours(6);

    /** Sums are entered only this often, since each change of them is stored. A longer gap is an outage, and is not counted. */
    private static final Duration ENTRY = Duration.ofMinutes(10);

    /** The risk is the square of an unspent budget over this: 1% at 0.1%, and 25% at 0.5%. Rises have heavy tails, so a small budget needs a very small risk. */
    private static final double BUDGET_OF_CERTAINTY = 0.01;

    /** The risk falls to this share of that as the budget is spent, and starts there until half the window has been seen. */
    private static final double LEAST_SHARE = 0.1;

    private static final double MOST_RISK = 0.4;

    /** A burst counts as a peak only if it lasts this long, since a shorter one is over before a replica could serve it. */
    private static final Duration SHORTEST_PEAK = Duration.ofMinutes(2);

    /** The demand from {@code from} on, and the part that waited for GPUs, in replica-hours; and its peak, in replicas. Stored as JSON. */
    public record Period(Instant from, double asked, double unmet, double peak) {
        Period plus(Period later) {
            return new Period(from, asked + later.asked, unmet + later.unmet, Math.max(peak, later.peak));
        }
    }

    private final Deque<Period> periods = new ArrayDeque<>();

    /** Of the negated demand, and so its lows. */
    private final Peaks troughs = new Peaks();

    private @Nullable Period open;
    private Instant last = Instant.EPOCH;

    void add(Instant now, double asked, double unmet) {
        double hours = Times.hours(last, now) > Times.hours(ENTRY) ? 0 : Times.hours(last, now);
        last = now;
        troughs.add(now, -asked);
        var latest = new Period(now, asked * hours, unmet * hours, -troughs.since(now.minus(SHORTEST_PEAK)));
        open = open == null ? latest : open.plus(latest);
        if (!now.isBefore(open.from().plus(ENTRY))) {
            boolean joins =
                    !periods.isEmpty() && now.isBefore(periods.getLast().from().plus(PERIOD));
            periods.add(joins ? periods.removeLast().plus(open) : open);
            periods.removeIf(old -> old.from().isBefore(now.minus(WINDOW)));
            open = null;
        }
    }

    /** The most replicas that the demand has needed. */
    double peak() {
        return periods.stream().mapToDouble(Period::peak).max().orElse(0);
    }

    /** The same, with the time that has not been entered yet. */
    double peakUntilNow() {
        return Math.max(peak(), open == null ? 0 : open.peak());
    }

    double risk(double budget) {
        double allowed = budget * periods.stream().mapToDouble(Period::asked).sum();
        double unspent = allowed == 0
                ? 1
                : 1 - periods.stream().mapToDouble(Period::unmet).sum() / allowed;
        double seen = Math.min(1, periods.size() / (WINDOW.dividedBy(PERIOD) / 2.0));
        return Math.min(MOST_RISK, Math.pow(budget / BUDGET_OF_CERTAINTY, 2) * Math.max(LEAST_SHARE, unspent * seen));
    }

    public List<Period> periods() {
        return List.copyOf(periods);
    }

    public void restore(List<Period> stored) {
        periods.addAll(stored);
    }
}
