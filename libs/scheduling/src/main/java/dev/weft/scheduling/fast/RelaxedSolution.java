package dev.weft.scheduling.fast;

import java.util.List;

/**
 * The solution of the relaxed problem at given prices.
 *
 * @param bids each job's best choice
 * @param bound no schedule around the same fixed work earns more than this
 */
record RelaxedSolution(StepPrices prices, List<PriceSolver.Bid> bids, double bound) {
    double surplus(Slot slot) {
        return slot.reward() - prices.of(slot);
    }
}
