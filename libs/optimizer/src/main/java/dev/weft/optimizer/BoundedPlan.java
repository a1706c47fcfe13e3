package dev.weft.optimizer;

import dev.weft.scheduling.model.Plan;

/**
 * A plan that has passed the verifier.
 *
 * @param bound a proven upper bound on the objective of every legal plan, rounded to two decimals as a score is
 * @param optimal whether the plan's objective reaches the bound
 */
public record BoundedPlan(Plan plan, double bound, boolean optimal) {}
