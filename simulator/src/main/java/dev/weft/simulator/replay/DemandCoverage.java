package dev.weft.simulator.replay;

import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** How much of a service's demand its warm replicas met, in GPU-seconds for each row of its traffic. */
final class DemandCoverage {
    private static final int ROWS_IN_AN_HOUR = 6;

    private final Demand demand;
    private final long[] met;

    DemandCoverage(Demand demand, List<ReplaySchedule.Replica> replicas) {
        this.demand = demand;
        met = new long[demand.rows()];
        NavigableMap<Long, Integer> changes = new TreeMap<>();
        IntStream.rangeClosed(0, met.length).forEach(row -> changes.put(row * Demand.ROW_SECONDS, 0));
        for (ReplaySchedule.Replica replica : replicas) {
            long warm = replica.start() == 0 ? 0 : replica.start() + Demand.WARM_UP_SECONDS;
            if (warm < replica.end()) {
                changes.merge(warm, 1, Integer::sum);
                changes.merge(replica.end(), -1, Integer::sum);
            }
        }
        long from = 0;
        int ready = 0;
        for (var change : changes.entrySet()) {
            int row = (int) (from / Demand.ROW_SECONDS);
            met[row] += Math.min(ready, demand.replicas(row)) * (change.getKey() - from);
            from = change.getKey();
            ready += change.getValue();
        }
    }

    long gpuSecondsMet() {
        return Arrays.stream(met).sum();
    }

    double shortfallPercent() {
        return shortfallPercent(0, met.length);
    }

    double worstHourShortfallPercent() {
        return IntStream.iterate(0, row -> row < met.length, row -> row + ROWS_IN_AN_HOUR)
                .mapToDouble(row -> shortfallPercent(row, Math.min(met.length, row + ROWS_IN_AN_HOUR)))
                .max()
                .orElseThrow();
    }

    private double shortfallPercent(int from, int to) {
        long asked = IntStream.range(from, to).mapToLong(demand::replicas).sum() * Demand.ROW_SECONDS;
        return asked == 0 ? 0 : 100 - 100.0 * Arrays.stream(met, from, to).sum() / asked;
    }
}
