package dev.weft.scheduling.model;

import java.util.List;

/**
 * When an earlier plan started a job, and on how many GPUs. It is only a hint, and may be out of date or impossible.
 */
public record Suggestion(String job, int start, int width) {
    public static List<Suggestion> from(Plan plan) {
        return plan.jobs().stream()
                .map(placed -> new Suggestion(
                        placed.job(), placed.startStep(), placed.gpus().size()))
                .toList();
    }
}
