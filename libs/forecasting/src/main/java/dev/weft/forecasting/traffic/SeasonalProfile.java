package dev.weft.forecasting.traffic;

import java.util.Arrays;

/**
 * The typical value of each slot of a day or a week: its median over the last few cycles, which one unusual day does
 * not move.
 */
final class SeasonalProfile {
    private final double[][] latest;
    private final long[] seen;
    private final double[] medians;

    SeasonalProfile(int slots, int cycles) {
        latest = new double[slots][cycles];
        seen = new long[slots];
        medians = new double[slots];
    }

    void learn(int slot, double value) {
        double[] values = latest[slot];
        values[(int) (seen[slot]++ % values.length)] = value;
        double[] sorted = Arrays.copyOf(values, (int) Math.min(seen[slot], values.length));
        Arrays.sort(sorted);
        medians[slot] = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    boolean knows(int slot) {
        return seen[slot] > 0;
    }

    double at(int slot, double ifUnseen) {
        return seen[slot] == 0 ? ifUnseen : medians[slot];
    }

    /** The mean of the slots within {@code reach} of this one, with triangular weights. */
    double around(int slot, int reach, double ifUnseen) {
        double sum = 0;
        double weights = 0;
        for (int offset = -reach; offset <= reach; offset++) {
            int near = Math.floorMod(slot + offset, medians.length);
            if (seen[near] > 0) {
                int weight = reach + 1 - Math.abs(offset);
                sum += weight * medians[near];
                weights += weight;
            }
        }
        return weights == 0 ? ifUnseen : sum / weights;
    }
}
