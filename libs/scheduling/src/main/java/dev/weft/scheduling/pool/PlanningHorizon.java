package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;

/**
 * The planner's time steps: their length, when the last one ends, and the factor by which each step of delay multiplies
 * the value of work.
 */
public record PlanningHorizon(Duration step, Instant end, double decay) {}
