package dev.weft.offline.plan;

import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.Problem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** For how long, from each step of a grid, some block of each width stays free. */
final class FreeBlockDurations {
    private record FreeHost(int gpus, int steps) {}

    private final List<Integer> hosts;
    private final int[][] stepsByStartAndWidth;

    /** A GPU counts as free if it has no owner, or an owner that {@code isIgnored}. */
    FreeBlockDurations(Problem problem, Grid grid, Predicate<String> isIgnored, int maxWidth) {
        hosts = problem.hosts();
        int[] freeFor = new int[problem.gpus()];
        stepsByStartAndWidth = new int[problem.steps()][Math.min(maxWidth, freeFor.length) + 1];
        for (int step = problem.steps() - 1; step >= 0; step--) {
            List<@Nullable String> row = grid.rows().get(step);
            for (int gpu = 0; gpu < freeFor.length; gpu++) {
                String owner = row.get(gpu);
                freeFor[gpu] = owner == null || isIgnored.test(owner) ? freeFor[gpu] + 1 : 0;
            }
            addWholeHosts(addRuns(freeFor, stepsByStartAndWidth[step]), stepsByStartAndWidth[step]);
        }
    }

    /** For how many steps from {@code start} some block of this width stays free, up to the horizon. */
    int freeSteps(int start, int width) {
        int[] byWidth = stepsByStartAndWidth[start];
        return width < byWidth.length ? byWidth[width] : 0;
    }

    private List<FreeHost> addRuns(int[] freeFor, int[] byWidth) {
        List<FreeHost> freeHosts = new ArrayList<>();
        int end = 0;
        for (int size : hosts) {
            end += size;
            for (int first = end - size; first < end; first++) {
                int steps = Integer.MAX_VALUE;
                for (int width = 1; first + width <= end && width < byWidth.length && steps > 0; width++) {
                    steps = Math.min(steps, freeFor[first + width - 1]);
                    byWidth[width] = Math.max(byWidth[width], steps);
                    if (width == size) {
                        freeHosts.add(new FreeHost(size, steps));
                    }
                }
            }
        }
        return freeHosts;
    }

    /**
     * Adds the widths that whole hosts make up together. Hosts are added in order of how long they stay free, longest
     * first, so the host that first completes a width determines how long that width is free.
     */
    private static void addWholeHosts(List<FreeHost> freeHosts, int[] byWidth) {
        freeHosts.sort(Comparator.comparingInt(FreeHost::steps).reversed());
        // Bit n is set if some of the hosts have n GPUs in total. It is updated in place, as a large pool needs
        // millions of updates.
        long[] sums = new long[(byWidth.length - 1) / Long.SIZE + 1];
        sums[0] = 1;
        int total = 0;
        for (FreeHost host : freeHosts) {
            total += host.gpus();
            for (int word = Math.min(sums.length - 1, total / Long.SIZE); word >= 0; word--) {
                // Two shifts, since one by 64 would do nothing.
                long shifted = (sums[word] << (host.gpus() - 1)) << 1;
                long carried = word == 0 ? 0 : sums[word - 1] >>> (Long.SIZE - host.gpus());
                for (long fresh = (shifted | carried) & ~sums[word]; fresh != 0; fresh &= fresh - 1) {
                    int width = word * Long.SIZE + Long.numberOfTrailingZeros(fresh);
                    if (width < byWidth.length) {
                        byWidth[width] = Math.max(byWidth[width], host.steps());
                    }
                }
                sums[word] |= shifted | carried;
            }
        }
    }
}
