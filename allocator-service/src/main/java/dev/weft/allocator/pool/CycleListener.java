package dev.weft.allocator.pool;

import java.time.Duration;

/** Is told what a pool's cycles do, for metrics. It is called inside a cycle, so it must be quick. */
public interface CycleListener {
    CycleListener NONE = new CycleListener() {};

    default void planned(String pool, Duration took) {}

    /** The planner failed, or the verifier refused its plan. */
    default void refused(String pool) {}

    default void started(String pool, String queue, Duration waited) {}

    default void preempted(String pool, String queue) {}
}
