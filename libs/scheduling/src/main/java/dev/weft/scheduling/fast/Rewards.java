package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;

/** Computes in constant time what a job adds to the objective, for a given shape and start. */
final class Rewards {
    private final Problem problem;
    private final int steps;
    private final double[] decayAt;
    /** At index k, the sum of the decay over the first k steps. */
    private final double[] decayBefore;

    Rewards(Problem problem) {
        this.problem = problem;
        steps = problem.steps();
        decayAt = new double[steps + 1];
        decayBefore = new double[steps + 1];
        decayAt[0] = 1;
        for (int step = 0; step < steps; step++) {
            decayAt[step + 1] = decayAt[step] * problem.decay();
            decayBefore[step + 1] = decayBefore[step] + decayAt[step];
        }
    }

    int steps() {
        return steps;
    }

    double decayAt(int step) {
        return decayAt[step];
    }

    /** Every step of a job does full work except the last, which may be partly idle. */
    Shape shape(JobDemand job, int width) {
        int length = problem.length(job, width);
        int fullSteps = Math.min(length - 1, steps);
        double inLastStep = problem.work(job) - (double) (length - 1) * width;
        double whole = width * decayBefore[fullSteps] + inLastStep * decayAt[fullSteps];
        return new Shape(
                width,
                length,
                job.priority() * width,
                job.priority() * whole,
                job.dueStep(),
                job.priority() * problem.work(job));
    }

    /** {@code start} must be within the horizon. */
    double of(Shape shape, int start) {
        return (start <= shape.dueStep() ? shape.bonus() : 0)
                + decayAt[start]
                        * (start + shape.length() <= steps
                                ? shape.wholeWorth()
                                : shape.stepWorth() * decayBefore[steps - start]);
    }
}
