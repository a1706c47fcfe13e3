package dev.weft.scheduling.model;

import java.util.List;

/**
 * GPUs that the planner may not use from {@code fromStep} up to, but not including, {@code toStep}. Holds may overlap.
 */
public record Hold(List<Integer> gpus, int fromStep, int toStep) {}
