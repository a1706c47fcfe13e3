package dev.weft.scheduling.fast;

/** The shadow price of a GPU at each step: what one more would be worth to the jobs that must wait. */
final class StepPrices {
    private final int steps;
    /** At index k, the price of the first k steps. One more step stands for all time past the horizon. */
    private final double[] prefixSums;

    StepPrices(Rewards rewards, double[] byStep) {
        steps = rewards.steps();
        prefixSums = new double[steps + 2];
        for (int step = 0; step <= steps; step++) {
            prefixSums[step + 1] = prefixSums[step] + byStep[step];
        }
    }

    static StepPrices none(Rewards rewards) {
        return new StepPrices(rewards, new double[rewards.steps() + 1]);
    }

    double at(int step) {
        return of(1, step, step + 1);
    }

    double of(Shape shape, int start) {
        return of(shape.width(), start, start + shape.length());
    }

    double of(Slot slot) {
        return slot.isEmpty() ? 0 : of(slot.width(), slot.start(), slot.end());
    }

    private double of(int width, int start, int end) {
        return width * (prefixSums[Math.min(end, steps + 1)] - prefixSums[start]);
    }
}
