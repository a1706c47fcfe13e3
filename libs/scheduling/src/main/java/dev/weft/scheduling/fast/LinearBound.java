package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Problem;

/**
 * A bound on the objective of every plan that meets, step by step, the same demand as the services' first layout. It is
 * the Lagrangian dual of the linear program in which GPUs are only counted and a job may be split among its starts and
 * widths. Any prices give a bound, so one that has not quite settled is a little high, and never low.
 */
public final class LinearBound {
    private static final int ROUNDS = 400;

    /** In jobs × steps, in one round. */
    private static final int BID_BUDGET = 500_000;

    private LinearBound() {}

    public static double of(Problem problem) {
        Setting setting = new Setting(problem, true);
        Ground ground = new Ground(setting, setting.peaks());
        if (setting.jobs().length == 0) {
            return ground.offset();
        }
        Market market = ground.market();
        Prices prices = market.settle(ROUNDS, Math.max(1, BID_BUDGET / problem.steps()));
        return ground.offset()
                + Math.min(setting.idealValue(), market.outlookAt(prices).bound());
    }
}
