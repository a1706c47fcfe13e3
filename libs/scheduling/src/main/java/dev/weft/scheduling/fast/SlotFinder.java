package dev.weft.scheduling.fast;

import org.jspecify.annotations.Nullable;

/** Finds the first step at which a shape fits, and then a block for it. */
final class SlotFinder {
    static final int NEVER = Integer.MAX_VALUE;

    /**
     * In host groups. A pool up to this size is searched whole for each job; a larger one uses a {@link SearchCache}.
     */
    private static final int SMALL_POOL = 16;

    /** In steps. {@link SkipAhead} is not used for a job this short, nor when the search already skips this far. */
    private static final int SHORT_JOB = 8;

    private final Occupancy occupancy;
    private final HostGroups groups;
    private final int steps;
    private final WholeHostFinder wholeHosts;
    private @Nullable SearchCache cache;

    SlotFinder(Occupancy occupancy) {
        this.occupancy = occupancy;
        groups = occupancy.groups();
        steps = occupancy.steps();
        wholeHosts = new WholeHostFinder(occupancy);
        cache = groups.count() > SMALL_POOL ? new SearchCache(steps) : null;
    }

    /** Must be called when GPUs are released, because the cache is valid only while the pool fills. */
    void clearCache() {
        cache = null;
    }

    /** The first start from {@code earliest} to {@code latest} at which the shape fits, or {@link #NEVER}. */
    int firstStart(Shape shape, int earliest, int latest) {
        SearchCache.ForWidth cached = cache == null ? null : cache.of(shape.width());
        int start = earliest;
        while (start <= latest) {
            int next = cached == null ? nextPossibleStart(shape, start) : nextPossibleStart(shape, start, cached);
            if (next == start) {
                return start;
            }
            start = next;
        }
        return NEVER;
    }

    /** {@code start} if the shape fits there, and otherwise a later step before which it cannot. */
    private int nextPossibleStart(Shape shape, int start) {
        int next = NEVER;
        for (int group = 0; group < groups.count() && next != start; group++) {
            next = Math.min(next, nextPossibleStartIn(group, shape, start));
        }
        return next == start || spansGroups(shape, start, 0) ? start : afterMiss(shape, start, next);
    }

    private int nextPossibleStart(Shape shape, int start, SearchCache.ForWidth cached) {
        if (cached.hasMissed(start, shape.length())) {
            return start + 1;
        }
        int next = NEVER;
        int group = cached.groupAt(start);
        for (int left = groups.count(); left > 0; left--) {
            next = Math.min(next, nextPossibleStartIn(group, shape, start));
            if (next == start) {
                cached.recordFit(start, group);
                return start;
            }
            group = group + 1 == groups.count() ? 0 : group + 1;
        }
        if (spansGroups(shape, start, group)) {
            return start;
        }
        next = afterMiss(shape, start, next);
        cached.recordMiss(start, next, start + shape.length());
        return next;
    }

    /** Skipping ahead costs another pass over the host groups, which pays only for a long job in a large pool. */
    private int afterMiss(Shape shape, int start, int next) {
        boolean expensive = groups.count() > 1 && shape.length() > SHORT_JOB;
        return expensive && next - start < SHORT_JOB ? Math.max(next, SkipAhead.from(start, shape, occupancy)) : next;
    }

    /**
     * Scans backwards from the job's end. If too few GPUs stay free from some step to the end, every start up to that
     * step fails too, so most of a full schedule is skipped.
     */
    private int nextPossibleStartIn(int group, Shape shape, int start) {
        int width = shape.width();
        int needed = groups.count() > 1 && groups.maySpanHosts(width) ? groups.smallestHost() : width;
        int end = start + shape.length();
        long free = end > steps ? occupancy.freePastHorizon(group, end) : -1L;
        for (int step = Math.min(end, steps) - 1; step >= start; step--) {
            free &= occupancy.freeAt(group, step);
            if (Long.bitCount(free) < needed) {
                return step + 1;
            }
        }
        boolean fits = (width <= groups.largestHost() && groups.get(group).blockStarts(free, width) != 0)
                || (groups.maySpanHosts(width) && wholeHosts.suffice(group, free, width));
        return fits ? start : start + 1;
    }

    private boolean spansGroups(Shape shape, int start, int firstGroup) {
        return groups.count() > 1
                && groups.maySpanHosts(shape.width())
                && wholeHosts.find(shape.width(), start, start + shape.length(), firstGroup, 0) != null;
    }

    /** The block that {@code chooser} picks. The shape must fit at {@code start}. */
    GroupBlock blockAt(Shape shape, int start, BlockChooser chooser) {
        int width = shape.width();
        int end = start + shape.length();
        int firstGroup =
                cache == null ? chooser.firstGroup(groups) : cache.of(width).groupAt(start);
        int bestGroup = -1;
        long bestFree = 0;
        int bestSpare = NEVER;
        int group = firstGroup;
        for (int left = width <= groups.largestHost() ? groups.count() : 0; left > 0 && bestSpare > 0; left--) {
            long free = occupancy.freeThroughout(group, start, end);
            if (groups.get(group).blockStarts(free, width) != 0) {
                int spare = groups.count() > SMALL_POOL ? 0 : chooser.spare(groups.get(group), free, width);
                if (spare < bestSpare) {
                    bestGroup = group;
                    bestFree = free;
                    bestSpare = spare;
                }
            } else if (cache != null && groups.maySpanHosts(width) && wholeHosts.suffice(group, free, width)) {
                break;
            }
            group = group + 1 == groups.count() ? 0 : group + 1;
        }
        if (bestGroup >= 0) {
            return new GroupBlock(bestGroup, chooser.pick(occupancy, bestGroup, bestFree, width, start, end), null);
        }
        GroupBlock hosts = wholeHosts.find(width, start, end, firstGroup, chooser.firstBit());
        if (hosts == null) {
            throw new IllegalStateException(shape + " does not fit at step " + start);
        }
        return hosts;
    }
}
