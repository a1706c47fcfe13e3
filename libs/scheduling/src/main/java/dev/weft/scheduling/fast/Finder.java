package dev.weft.scheduling.fast;

import org.jspecify.annotations.Nullable;

/** Finds the first step at which a shape fits, and then a block for it. */
final class Finder {
    static final int NEVER = Integer.MAX_VALUE;

    /** In racks. A pool up to this size is searched whole for each job; a larger one goes by {@link Bookmarks}. */
    private static final int SMALL_POOL = 16;

    /** In steps. A job up to this length takes no {@link Leap}, nor does a search that skips this far without one. */
    private static final int SHORT_JOB = 8;

    private final Occupancy occupancy;
    private final Racks racks;
    private final int steps;
    private final WholeHosts wholeHosts;
    private @Nullable Bookmarks bookmarks;

    Finder(Occupancy occupancy) {
        this.occupancy = occupancy;
        racks = occupancy.racks();
        steps = occupancy.steps();
        wholeHosts = new WholeHosts(occupancy);
        bookmarks = racks.count() > SMALL_POOL ? new Bookmarks(steps) : null;
    }

    /** To be called when GPUs fall free, since a bookmark holds only while the pool fills. */
    void forget() {
        bookmarks = null;
    }

    /** The first start from {@code earliest} to {@code latest}, or NEVER. */
    int firstStart(Shape shape, int earliest, int latest) {
        Bookmarks.Page page = bookmarks == null ? null : bookmarks.of(shape.width());
        int start = earliest;
        while (start <= latest) {
            int next = page == null ? nextChance(shape, start) : nextChance(shape, start, page);
            if (next == start) {
                return start;
            }
            start = next;
        }
        return NEVER;
    }

    /** {@code start} if the shape fits there, and otherwise a later step before which it cannot. */
    private int nextChance(Shape shape, int start) {
        int next = NEVER;
        for (int rack = 0; rack < racks.count() && next != start; rack++) {
            next = Math.min(next, nextChanceIn(rack, shape, start));
        }
        return next == start || spansRacks(shape, start, 0) ? start : afterMiss(shape, start, next);
    }

    private int nextChance(Shape shape, int start, Bookmarks.Page page) {
        if (page.hasMissed(start, shape.length())) {
            return start + 1;
        }
        int next = NEVER;
        int rack = page.rackAt(start);
        for (int left = racks.count(); left > 0; left--) {
            next = Math.min(next, nextChanceIn(rack, shape, start));
            if (next == start) {
                page.hit(start, rack);
                return start;
            }
            rack = rack + 1 == racks.count() ? 0 : rack + 1;
        }
        if (spansRacks(shape, start, rack)) {
            return start;
        }
        next = afterMiss(shape, start, next);
        page.miss(start, next, start + shape.length());
        return next;
    }

    /** A leap costs another pass over the racks, which pays only where a miss is dear. */
    private int afterMiss(Shape shape, int start, int next) {
        boolean dear = racks.count() > 1 && shape.length() > SHORT_JOB;
        return dear && next - start < SHORT_JOB ? Math.max(next, Leap.from(start, shape, occupancy)) : next;
    }

    /**
     * Goes back from the job's end. If the GPUs run out at some step, so they do for every start up to that step, which
     * skips most of a full timeline.
     */
    private int nextChanceIn(int rack, Shape shape, int start) {
        int width = shape.width();
        int needed = racks.count() > 1 && racks.maySpanHosts(width) ? racks.smallestHost() : width;
        int end = start + shape.length();
        long free = end > steps ? occupancy.freePastHorizon(rack, end) : -1L;
        for (int step = Math.min(end, steps) - 1; step >= start; step--) {
            free &= occupancy.freeAt(rack, step);
            if (Long.bitCount(free) < needed) {
                return step + 1;
            }
        }
        boolean fits = (width <= racks.largestHost() && racks.get(rack).blockStarts(free, width) != 0)
                || (racks.maySpanHosts(width) && wholeHosts.suffice(rack, free, width));
        return fits ? start : start + 1;
    }

    private boolean spansRacks(Shape shape, int start, int firstRack) {
        return racks.count() > 1
                && racks.maySpanHosts(shape.width())
                && wholeHosts.find(shape.width(), start, start + shape.length(), firstRack, 0) != null;
    }

    /** The block that {@code packing} picks at a start where the shape fits. */
    Block blockAt(Shape shape, int start, Packing packing) {
        int width = shape.width();
        int end = start + shape.length();
        int firstRack = bookmarks == null
                ? packing.firstRack(racks)
                : bookmarks.of(width).rackAt(start);
        int bestRack = -1;
        long bestFree = 0;
        int bestSpare = NEVER;
        int rack = firstRack;
        for (int left = width <= racks.largestHost() ? racks.count() : 0; left > 0 && bestSpare > 0; left--) {
            long free = occupancy.freeThroughout(rack, start, end);
            if (racks.get(rack).blockStarts(free, width) != 0) {
                int spare = racks.count() > SMALL_POOL ? 0 : packing.spare(racks.get(rack), free, width);
                if (spare < bestSpare) {
                    bestRack = rack;
                    bestFree = free;
                    bestSpare = spare;
                }
            } else if (bookmarks != null && racks.maySpanHosts(width) && wholeHosts.suffice(rack, free, width)) {
                break;
            }
            rack = rack + 1 == racks.count() ? 0 : rack + 1;
        }
        if (bestRack >= 0) {
            return new Block(bestRack, packing.pick(occupancy, bestRack, bestFree, width, start, end), null);
        }
        Block hosts = wholeHosts.find(width, start, end, firstRack, packing.firstBit());
        if (hosts == null) {
            throw new IllegalStateException(shape + " does not fit at step " + start);
        }
        return hosts;
    }
}
