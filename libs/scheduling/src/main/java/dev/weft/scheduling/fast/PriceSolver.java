package dev.weft.scheduling.fast;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Computes GPU prices by Lagrangian relaxation. The limit on GPUs at each step is replaced by a price for using one, so
 * that each job can choose independently: it bids for the shape and start with the largest surplus (reward less price).
 * Each round then moves a step's price with its excess demand.
 *
 *
 * <p>Arrays indexed by step have one extra entry, which stands for all time past the horizon.
 */
final class PriceSolver {
    /** A job's best choice at given prices. A surplus of zero means that no choice is worth its price. */
    record Bid(Shape shape, int start, double surplus) {}

    private final Candidate[] jobs;
    private final Rewards rewards;
    private final int steps;
    private final GpuSupply supply;

    /** @param jobs at least one */
    PriceSolver(Candidate[] jobs, Rewards rewards, GpuSupply supply) {
        this.jobs = jobs;
        this.rewards = rewards;
        this.supply = supply;
        steps = rewards.steps();
    }

    /**
     * Returns the prices that gave the lowest upper bound. A long queue is represented by a sample of {@code bidders}
     * jobs.
     */
    StepPrices solve(int rounds, int bidders) {
        Candidate[] sample = new Candidate[Math.min(bidders, jobs.length)];
        Arrays.setAll(sample, i -> jobs[(int) ((2L * i + 1) * jobs.length / (2L * sample.length))]);
        double weight = workOf(jobs) / workOf(sample);
        double[] byStep = initialPrices();
        double[] excess = new double[steps + 2];
        double[] direction = new double[steps + 1];
        StepPrices best = new StepPrices(rewards, byStep);
        double lowest = Double.POSITIVE_INFINITY;
        double stepSize = SearchTuning.FIRST_PRICE_STEP * jobs[0].job().priority();
        double stepDecay = StrictMath.pow(SearchTuning.LAST_PRICE_STEP, 1.0 / rounds);
        for (int round = 0; round < rounds; round++) {
            StepPrices prices = new StepPrices(rewards, byStep);
            double bound = collectBids(sample, weight, prices, excess) + valueOfSupply(prices);
            if (bound < lowest) {
                lowest = bound;
                best = prices;
            }
            adjust(byStep, excess, direction, stepSize);
            stepSize *= stepDecay;
        }
        return best;
    }

    RelaxedSolution solutionAt(StepPrices prices) {
        List<Bid> bids = new ArrayList<>(jobs.length);
        double bound = valueOfSupply(prices);
        for (Candidate job : jobs) {
            Bid bid = bid(job, prices);
            bids.add(bid);
            bound += bid.surplus;
        }
        return new RelaxedSolution(prices, bids, bound);
    }

    private static double workOf(Candidate[] jobs) {
        double work = 0;
        for (Candidate job : jobs) {
            work += job.work();
        }
        return work;
    }

    /**
     * A first guess, as if work could be split freely and filled the steps in order of priority. One more GPU at a step
     * is then worth the delay that it saves the jobs still waiting at that step and at each later one.
     */
    private double[] initialPrices() {
        double[] byStep = new double[steps + 1];
        int job = 0;
        double room = 0;
        for (int step = 0; step < steps; step++) {
            for (room += supply.at(step); job < jobs.length && jobs[job].work() <= room; job++) {
                room -= jobs[job].work();
            }
            double delay = rewards.decayAt(step) - (step == steps - 1 ? 0 : rewards.decayAt(step + 1));
            byStep[step] = job < jobs.length ? jobs[job].job().priority() * delay : 0;
        }
        for (int step = steps - 1; step >= 0; step--) {
            byStep[step] += byStep[step + 1];
        }
        return byStep;
    }

    /** Returns the jobs' surplus, and leaves in {@code excess} each step's demand less its supply. */
    private double collectBids(Candidate[] bidders, double weight, StepPrices prices, double[] excess) {
        Arrays.fill(excess, 0);
        double surplus = 0;
        for (Candidate job : bidders) {
            Bid bid = bid(job, prices);
            if (bid.surplus > 0) {
                surplus += bid.surplus;
                excess[bid.start] += bid.shape.width();
                excess[Math.min(bid.start + bid.shape.length(), steps + 1)] -= bid.shape.width();
            }
        }
        double demand = 0;
        for (int step = 0; step <= steps; step++) {
            demand += excess[step];
            excess[step] = weight * demand - supply.at(step);
        }
        return weight * surplus;
    }

    /**
     * A subgradient step with momentum, scaled so that the root mean square of the price changes is {@code stepSize}.
     */
    private void adjust(double[] byStep, double[] excess, double[] direction, double stepSize) {
        double squares = 0;
        for (int step = 0; step <= steps; step++) {
            direction[step] =
                    SearchTuning.MOMENTUM * direction[step] + (byStep[step] > 0 || excess[step] > 0 ? excess[step] : 0);
            squares += direction[step] * direction[step];
        }
        double scale = squares == 0 ? 0 : stepSize / Math.sqrt(squares / (steps + 1));
        for (int step = 0; step <= steps; step++) {
            byStep[step] = Math.max(0, byStep[step] + scale * direction[step]);
        }
    }

    private double valueOfSupply(StepPrices prices) {
        double worth = 0;
        for (int step = 0; step <= steps; step++) {
            worth += prices.at(step) * supply.at(step);
        }
        return worth;
    }

    private Bid bid(Candidate job, StepPrices prices) {
        Shape bestShape = job.shapes()[0];
        int bestStart = job.earliest();
        double best = 0;
        for (Shape shape : job.shapes()) {
            int[] longestRuns = supply.longestRuns(shape.width());
            for (int start = job.earliest(); start < steps; start++) {
                double reward = rewards.of(shape, start);
                if (reward <= best) {
                    break;
                }
                double surplus = reward - prices.of(shape, start);
                if (surplus > best && shape.length() <= longestRuns[start]) {
                    best = surplus;
                    bestShape = shape;
                    bestStart = start;
                }
            }
        }
        return new Bid(bestShape, bestStart, best);
    }
}
