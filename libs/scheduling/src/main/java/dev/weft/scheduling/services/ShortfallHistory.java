package dev.weft.scheduling.services;

import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records how much of a service's demand has waited for GPUs in the last seven days, and derives the risk that the
 * service can accept from borrowers. An unspent budget does not carry over.
 */
public final class ShortfallHistory {
    private static final Duration WINDOW = Duration.ofDays(7);
    private static final Duration PERIOD = Duration.ofHours(6);

    /**
     * The sums are updated only this often, since each update is stored. A longer gap between calls is an outage, and
     * is not counted.
     */
    private static final Duration SAVE_INTERVAL = Duration.ofMinutes(10);

    /**
     * With its budget unspent, a service accepts a risk of (budget / this)²: 1% for a budget of 0.1%, and 25% for 0.5%.
     * It is squared because rises have heavy tails, so a small budget needs a very small risk.
     */
    private static final double BUDGET_OF_CERTAINTY = 0.01;

    /**
     * The risk falls to this share of that as the budget is spent. A new service starts here too, and reaches the full
     * risk after half the window.
     */
    private static final double MIN_RISK_SHARE = 0.1;

    private static final double MAX_RISK = 0.4;

    /** A burst counts as a peak only if it lasts this long, since a shorter one is over before a replica could serve it. */
    private static final Duration SHORTEST_PEAK = Duration.ofMinutes(2);

    /**
     * The totals of one period, stored as JSON.
     *
     * @param asked the demand, in replica-hours
     * @param unmet the part of it that waited for GPUs
     * @param peak the highest lasting demand, in replicas
     */
    public record Period(Instant from, double asked, double unmet, double peak) {
        Period plus(Period later) {
            return new Period(from, asked + later.asked, unmet + later.unmet, Math.max(peak, later.peak));
        }
    }

    private final Deque<Period> periods = new ArrayDeque<>();

    /** The maximum of the negated demand gives the demand's recent minimum. */
    private final SlidingMaximum negatedDemand = new SlidingMaximum();

    private @Nullable Period open;
    private Instant last = Instant.EPOCH;

    void add(Instant now, double asked, double unmet) {
        double hours = Times.hours(last, now) > Times.hours(SAVE_INTERVAL) ? 0 : Times.hours(last, now);
        last = now;
        negatedDemand.add(now, -asked);
        var latest = new Period(now, asked * hours, unmet * hours, -negatedDemand.since(now.minus(SHORTEST_PEAK)));
        open = open == null ? latest : open.plus(latest);
        if (!now.isBefore(open.from().plus(SAVE_INTERVAL))) {
            boolean joins =
                    !periods.isEmpty() && now.isBefore(periods.getLast().from().plus(PERIOD));
            periods.add(joins ? periods.removeLast().plus(open) : open);
            periods.removeIf(old -> old.from().isBefore(now.minus(WINDOW)));
            open = null;
        }
    }

    /** The highest lasting demand in the window, in replicas. */
    double peak() {
        return periods.stream().mapToDouble(Period::peak).max().orElse(0);
    }

    /** The same, including the minutes that have not been added to a period yet. */
    double peakUntilNow() {
        return Math.max(peak(), open == null ? 0 : open.peak());
    }

    double risk(double budget) {
        double allowed = budget * periods.stream().mapToDouble(Period::asked).sum();
        double unspent = allowed == 0
                ? 1
                : 1 - periods.stream().mapToDouble(Period::unmet).sum() / allowed;
        double seen = Math.min(1, periods.size() / (WINDOW.dividedBy(PERIOD) / 2.0));
        return Math.min(MAX_RISK, Math.pow(budget / BUDGET_OF_CERTAINTY, 2) * Math.max(MIN_RISK_SHARE, unspent * seen));
    }

    public List<Period> periods() {
        return List.copyOf(periods);
    }

    public void restore(List<Period> stored) {
        periods.addAll(stored);
    }
}
