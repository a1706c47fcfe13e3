package dev.weft.optimizer;

import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * A Lagrangian relaxation: the limit on GPUs at each step, and past the horizon, is replaced by a price, so that each
 * job and service can choose independently. Any prices give an upper bound without a solver. They also show which
 * options no good plan contains, so that the models can omit those.
 */
final class LagrangianBound {
    private static final int MAX_ROUNDS = 600;
    /** The step size halves after this many rounds that do not lower the bound. */
    private static final int ROUNDS_BEFORE_HALVING = 15;
    /** In points of the objective. Covers the rounding of a score. */
    private static final double SCORE_SLACK = 0.01;

    private final ProblemInstance instance;
    /** At index k, the price of one GPU for the first k steps. One extra step stands for all time past the horizon. */
    private final double[] costBefore;

    private final double bound;

    private LagrangianBound(ProblemInstance instance, double[] costBefore, double bound) {
        this.instance = instance;
        this.costBefore = costBefore;
        this.bound = bound;
    }

    /**
     * Lowers the bound by subgradient steps while there is time. Their target is {@code objective}, that of a known
     * plan.
     */
    static LagrangianBound compute(ProblemInstance instance, double objective, BooleanSupplier timeIsUp) {
        Relaxation relaxation = new Relaxation(instance);
        LagrangianBound latest = relaxation.solve(() -> false);
        LagrangianBound best = latest;
        double stepSize = 1;
        int sinceBest = 0;
        for (int round = 0; round < MAX_ROUNDS && latest.bound > objective && !timeIsUp.getAsBoolean(); round++) {
            if (!relaxation.adjust(stepSize * (latest.bound - objective))) {
                break;
            }
            latest = relaxation.solve(timeIsUp);
            if (latest.bound < best.bound) {
                best = latest;
                sinceBest = 0;
            } else if (++sinceBest % ROUNDS_BEFORE_HALVING == 0) {
                stepSize /= 2;
            }
        }
        return best;
    }

    double bound() {
        return bound;
    }

    /** Every option of the job that a plan as good as {@code objective} could contain, the most promising first. */
    List<RunOption> optionsToReach(JobDemand job, double objective) {
        List<RunOption> options = new ArrayList<>(instance.options(job));
        double best = options.stream().mapToDouble(this::profit).reduce(0, Math::max);
        options.removeIf(option -> bound - (best - profit(option)) < objective - SCORE_SLACK);
        options.sort(Comparator.comparingDouble(this::profit).reversed());
        return options;
    }

    private double profit(RunOption option) {
        return profitAt(option, costBefore);
    }

    private static double profitAt(RunOption option, double[] costBefore) {
        int end = Math.min(option.end(), costBefore.length - 1);
        return option.reward() - option.width() * (costBefore[end] - costBefore[option.start()]);
    }

    private static final class Relaxation {
        private final ProblemInstance instance;
        private final int steps;
        private final int[][] widths;
        private final int[] supply;
        private final double[] price;
        private final double[] demanded;
        private final double inheritedValue;

        Relaxation(ProblemInstance instance) {
            this.instance = instance;
            steps = instance.steps();
            widths = instance.waiting().stream().map(instance::widths).toArray(int[][]::new);
            TakenGpus takenGpus = new TakenGpus(instance, instance.hosts().all(), instance.inherited());
            supply = IntStream.rangeClosed(0, steps)
                    .map(step -> step < steps
                            ? takenGpus.freeAmong(0, instance.hosts().gpus(), step)
                            : instance.overhangRoomBeside(instance.inherited()))
                    .toArray();
            price = new double[steps + 1];
            demanded = new double[steps + 1];
            inheritedValue = instance.value(instance.inherited());
        }

        /**
         * Lets each job and service make its best choice at the current prices. The bound is infinite if time runs out.
         */
        LagrangianBound solve(BooleanSupplier timeIsUp) {
            Arrays.fill(demanded, 0);
            double[] costBefore = new double[steps + 2];
            double total = inheritedValue;
            for (int step = 0; step <= steps; step++) {
                costBefore[step + 1] = costBefore[step] + price[step];
                total += price[step] * supply[step];
            }
            for (ServiceDemand service : instance.problem().services()) {
                total -= buyFor(service);
            }
            for (int job = 0; job < widths.length; job++) {
                if (timeIsUp.getAsBoolean()) {
                    return new LagrangianBound(instance, costBefore, Double.POSITIVE_INFINITY);
                }
                total += buyFor(instance.waiting().get(job), widths[job], costBefore);
            }
            return new LagrangianBound(instance, costBefore, total);
        }

        /** Returns the cost of the service's GPUs and its shortfall. */
        private double buyFor(ServiceDemand service) {
            double shortfallPrice = instance.problem().shortfallPrice();
            double cost = 0;
            for (int step = 0; step < steps; step++) {
                int gpus = price[step] < shortfallPrice
                        ? Math.min(service.wantedAt(step), instance.hosts().gpus())
                        : service.minGpus();
                demanded[step] += gpus;
                cost += price[step] * gpus
                        + shortfallPrice * Math.max(0, service.demand().get(step) - gpus);
            }
            return cost;
        }

        /** Returns the job's best profit. While all prices are zero, only the earliest start need be tried. */
        private double buyFor(JobDemand job, int[] widths, double[] costBefore) {
            int earliest = ProblemInstance.earliest(job);
            int latest = costBefore[steps + 1] == 0 ? earliest : steps - 1;
            RunOption best = new RunOption(0, 0, 0, 0);
            double bestProfit = 0;
            for (int width : widths) {
                for (int start = earliest; start <= latest; start++) {
                    RunOption option = instance.option(job, start, width);
                    double profit = profitAt(option, costBefore);
                    if (profit > bestProfit) {
                        best = option;
                        bestProfit = profit;
                    }
                }
            }
            for (int step = best.start(); step < Math.min(best.end(), steps + 1); step++) {
                demanded[step] += best.width();
            }
            return bestProfit;
        }

        /** Moves prices so as to lower the bound by about {@code gain}. False if supply already meets demand. */
        boolean adjust(double gain) {
            double[] excess = IntStream.rangeClosed(0, steps)
                    .mapToDouble(step ->
                            price[step] > 0 || demanded[step] > supply[step] ? demanded[step] - supply[step] : 0)
                    .toArray();
            double norm = Arrays.stream(excess).map(gpus -> gpus * gpus).sum();
            for (int step = 0; step <= steps && norm > 0; step++) {
                price[step] = Math.max(0, price[step] + gain * excess[step] / norm);
            }
            return norm > 0;
        }
    }
}
