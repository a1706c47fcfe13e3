package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;

/** The planner's steps: how long one is, when the last ends, and what a step's delay leaves of the value of work. */
public record Horizon(Duration step, Instant end, double decay) {}
