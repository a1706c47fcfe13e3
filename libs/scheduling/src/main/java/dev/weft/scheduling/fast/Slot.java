package dev.weft.scheduling.fast;

/** Where and when a job runs, and what it earns there. {@code end} may lie past the horizon. */
record Slot(int start, int end, int width, double reward, GroupBlock block) {
    /** The slot of a job that is left out: it starts after every other and holds nothing. */
    static final Slot NONE = new Slot(SlotFinder.NEVER, 0, 0, 0, new GroupBlock(0, 0, null));

    boolean isEmpty() {
        return width == 0;
    }

    /**
     * Tests that both differences are negative with one branch. Two branches are often mispredicted, and this is the
     * search's innermost loop.
     */
    boolean runsDuring(int from, int to) {
        return ((start - to) & (from - end)) < 0;
    }

    /** Whether it has any of {@code gpus} at a step. Only for a pool of one host group. */
    boolean holds(long gpus, int step) {
        return (block.gpus() & gpus) != 0 && runsDuring(step, step + 1);
    }

    boolean isSameAs(Slot other) {
        return start == other.start
                && width == other.width
                && block.gpus() == other.block.gpus()
                && block.group() == other.block.group();
    }

    /** Whether it starts on some of the other's GPUs, at most {@code gap} steps after the other ends. */
    boolean follows(Slot other, int gap) {
        return start >= other.start && start <= other.end + gap && block.intersects(other.block);
    }
}
