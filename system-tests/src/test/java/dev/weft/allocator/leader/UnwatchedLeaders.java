package dev.weft.allocator.leader;

import dev.weft.allocator.pool.CycleListener;

/** Lets the simulation start a {@link Leader} without metrics. */
public final class UnwatchedLeaders extends Leaders {
    public UnwatchedLeaders() {
        super(CycleListener.NONE);
    }
}
