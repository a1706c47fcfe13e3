package dev.weft.simulator.report;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A count that rises and falls over the seconds of a trace. */
public final class CountOverTime {
    private final NavigableMap<Long, Double> changes = new TreeMap<>();

    CountOverTime() {}

    void add(long from, long to, double count) {
        changes.merge(from, count, Double::sum);
        changes.merge(to, -count, Double::sum);
    }

    /** Rounded up. */
    public long peak() {
        double count = 0;
        double peak = 0;
        for (double change : changes.values()) {
            count += change;
            peak = Math.max(peak, count);
        }
        return (long) Math.ceil(peak - 1e-6);
    }

    /** The mean in each of {@code steps} equal parts of the time between two seconds. */
    public double[] means(long from, long to, int steps) {
        double[] means = new double[steps];
        for (Map.Entry<Long, Double> change : changes.headMap(to).entrySet()) {
            double at = Math.max(0, (double) (change.getKey() - from) * steps / (to - from));
            int step = (int) at;
            // A change counts for the rest of its own step, and in full from the next.
            means[step] += change.getValue() * (step + 1 - at);
            if (step + 1 < steps) {
                means[step + 1] += change.getValue() * (at - step);
            }
        }
        for (int step = 1; step < steps; step++) {
            means[step] += means[step - 1];
        }
        return means;
    }
}
