package dev.weft.scheduling.fast;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Remembers earlier searches for a slot, and is valid only while GPUs are taken and none is released. A search resumes
 * at the host group where the last job of its width fitted, and skips the starts at which a shorter job did not fit.
 * Filling a pool then takes time linear in its size, and not quadratic.
 */
final class SearchCache {
    private final int steps;
    private final Map<Integer, ForWidth> byWidth = new HashMap<>();

    SearchCache(int steps) {
        this.steps = steps;
    }

    ForWidth of(int width) {
        ForWidth entry = byWidth.get(width);
        if (entry == null) {
            entry = new ForWidth(steps);
            byWidth.put(width, entry);
        }
        return entry;
    }

    /** The results for one width, indexed by start step. */
    static final class ForWidth {
        private final int[] lastGroup;
        private final int[] shortestMiss;

        private ForWidth(int steps) {
            lastGroup = new int[steps];
            shortestMiss = new int[steps];
            Arrays.fill(shortestMiss, SlotFinder.NEVER);
        }

        int groupAt(int start) {
            return lastGroup[start];
        }

        boolean hasMissed(int start, int length) {
            return length >= shortestMiss[start];
        }

        void recordFit(int start, int group) {
            lastGroup[start] = group;
        }

        /** Records that no start from {@code from} up to {@code to} has a block that stays free until {@code end}. */
        void recordMiss(int from, int to, int end) {
            for (int start = from; start < to; start++) {
                shortestMiss[start] = Math.min(shortestMiss[start], end - start);
            }
        }
    }
}
