package dev.weft.allocator.pool;

import java.time.Duration;

/** Hears what a pool's cycles did. It is called within them, so it must only count. */
public interface CycleListener {
    CycleListener NONE = new CycleListener() {};

    default void planned(String pool, Duration took) {}

    /** The planner failed, or the verifier refused its plan. */
    default void refused(String pool) {}

    default void started(String pool, String queue, Duration waited) {}

    default void preempted(String pool, String queue) {}
}
