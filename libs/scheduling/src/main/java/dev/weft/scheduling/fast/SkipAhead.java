package dev.weft.scheduling.fast;

/**
 * Computes how many starts a search can skip after one at which a shape does not fit. Without it, a large pool with
 * scattered free GPUs would be searched whole at every step.
 */
final class SkipAhead {
    private SkipAhead() {}

    /**
     * The earliest step after {@code start} from which some block stays free until {@code start + shape.length()}. The
     * shape cannot fit at any start before that.
     */
    static int from(int start, Shape shape, Occupancy occupancy) {
        int end = start + shape.length();
        int last = Math.min(end, occupancy.steps()) - 1;
        int width = shape.width();
        HostGroups groups = occupancy.groups();
        // Going back in time from the end: idleChange[k] is the change, k steps back, in the GPUs of hosts that stay
        // wholly idle, and oneHostFrom is the earliest step from which a single host has a block.
        int[] idleChange = new int[last - start + 1];
        int oneHostFrom = last + 1;
        for (int index = 0; index < groups.count(); index++) {
            HostGroup group = groups.get(index);
            long free = occupancy.freePastHorizon(index, end);
            int idle = 0;
            boolean hasBlock = false;
            for (int step = last; step >= start && (step == last || hasBlock || idle > 0); step--) {
                long left = free & occupancy.freeAt(index, step);
                if (step == last || left != free) {
                    free = left;
                    hasBlock = width <= groups.largestHost() && group.blockStarts(free, width) != 0;
                    int stillIdle = group.gpusOnIdleHosts(free);
                    idleChange[last - step] += stillIdle - idle;
                    idle = stillIdle;
                }
                oneHostFrom = hasBlock ? Math.min(oneHostFrom, step) : oneHostFrom;
            }
        }
        int wholeHostsFrom = last + 1;
        for (int idle = 0; wholeHostsFrom > start + 1; wholeHostsFrom--) {
            idle += idleChange[last + 1 - wholeHostsFrom];
            if (idle < width) {
                break;
            }
        }
        return Math.max(start + 1, Math.min(oneHostFrom, wholeHostsFrom));
    }
}
