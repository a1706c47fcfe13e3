package dev.weft.scheduling.model;

/** A scheduling policy. The same problem always gives the same plan. */
public interface Planner {
    Plan plan(Problem problem);
}
