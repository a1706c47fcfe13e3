package dev.weft.scheduling.fast;

import java.util.HashMap;
import java.util.Map;

/**
 * How many GPUs are left for waiting jobs at each step, wherever they are. One extra step stands for all time past the
 * horizon.
 */
final class GpuSupply {
    private final int steps;
    private final int[] gpus;

    // Caches of longestRuns by width: an array for the usual widths, and a map for the rest.
    private final int[][] narrow = new int[Long.SIZE + 1][];
    private final Map<Integer, int[]> wide = new HashMap<>();

    GpuSupply(Occupancy occupancy, int overhangRoom) {
        steps = occupancy.steps();
        gpus = new int[steps + 1];
        for (int step = 0; step < steps; step++) {
            gpus[step] = occupancy.countFreeAt(step);
        }
        gpus[steps] = overhangRoom;
    }

    int at(int step) {
        return gpus[step];
    }

    /** For each start, for how many steps in a row at least {@code width} GPUs are left. */
    int[] longestRuns(int width) {
        if (width >= narrow.length) {
            return wide.computeIfAbsent(width, this::measure);
        }
        if (narrow[width] == null) {
            narrow[width] = measure(width);
        }
        return narrow[width];
    }

    /** The first start from {@code earliest} with enough GPUs for the shape, or NEVER. */
    int firstStart(Shape shape, int earliest) {
        int[] longestRuns = longestRuns(shape.width());
        for (int start = earliest; start < steps; start++) {
            if (longestRuns[start] >= shape.length()) {
                return start;
            }
        }
        return SlotFinder.NEVER;
    }

    private int[] measure(int width) {
        int[] longest = new int[steps];
        int run = gpus[steps] >= width ? SlotFinder.NEVER - steps : 0;
        for (int step = steps - 1; step >= 0; step--) {
            run = gpus[step] >= width ? run + 1 : 0;
            longest[step] = run;
        }
        return longest;
    }
}
