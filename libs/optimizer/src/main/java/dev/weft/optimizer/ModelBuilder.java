package dev.weft.optimizer;

import com.google.ortools.sat.BoolVar;
import com.google.ortools.sat.CpModel;
import com.google.ortools.sat.IntVar;
import com.google.ortools.sat.LinearExpr;
import com.google.ortools.sat.LinearExprBuilder;
import dev.weft.scheduling.model.JobDemand;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Builds a CP-SAT model: its variables, the load on each zone at each step, and an objective scaled to integers. */
final class ModelBuilder {
    /** The objective is multiplied by this before rounding, or by less if that could overflow. */
    private static final double FINEST_SCALE = 1e6;
    /** The limit of the scaled objective. CP-SAT reports objectives as doubles, which are exact up to 2^53. */
    private static final double MAX_OBJECTIVE = 0x1p50;
    /** A variable costs as much memory and time as this many terms of a constraint. */
    private static final int OVERHEAD_TERMS = 4;

    /** The model would exceed its size limit, or time ran out while it was built. */
    static final class Abandoned extends Exception {
        private static final long serialVersionUID = 1;
    }

    private record Cell(Granularity.Zone zone, int step) {}

    private final CpModel model = new CpModel();
    private final Map<Cell, LinearExprBuilder> loads = new LinkedHashMap<>();
    private final LinearExprBuilder objective = LinearExpr.newBuilder();
    private final boolean hinted;
    private final BooleanSupplier timeIsUp;
    private final double scale;
    private double constant;
    private long termsLeft;

    ModelBuilder(ProblemInstance instance, boolean hinted, long maxTerms, BooleanSupplier timeIsUp) {
        this.hinted = hinted;
        this.timeIsUp = timeIsUp;
        termsLeft = maxTerms;
        double topPriority =
                instance.waiting().stream().mapToDouble(JobDemand::priority).reduce(1, Math::max);
        double cells = (double) instance.hosts().gpus() * instance.steps();
        double prices = topPriority
                + instance.problem().shortfallPrice()
                        * instance.problem().services().size();
        scale = Math.min(FINEST_SCALE, MAX_OBJECTIVE / (cells * prices));
    }

    CpModel model() {
        return model;
    }

    BoolVar newBoolean(boolean hint) throws Abandoned {
        countTerms(OVERHEAD_TERMS);
        BoolVar newBoolean = model.newBoolVar("");
        if (hinted) {
            model.addHint((IntVar) newBoolean, hint ? 1 : 0);
        }
        return newBoolean;
    }

    IntVar newInteger(int max, int hint) throws Abandoned {
        countTerms(OVERHEAD_TERMS);
        IntVar count = model.newIntVar(0, max, "");
        if (hinted) {
            model.addHint(count, hint);
        }
        return count;
    }

    /** Each unit of {@code user} takes {@code gpus} of the zone's GPUs, from step {@code from} up to {@code to}. */
    void addLoad(Granularity.Zone zone, int from, int to, IntVar user, int gpus) throws Abandoned {
        countTerms(to - from);
        for (int step = from; step < to; step++) {
            loads.computeIfAbsent(new Cell(zone, step), cell -> LinearExpr.newBuilder())
                    .addTerm(user, gpus);
        }
    }

    /** Gains round up and losses down, so that a bound on the whole numbers is a bound on the real objective. */
    void addToObjective(IntVar variable, double points) {
        objective.addTerm(variable, (long) Math.ceil(points * scale));
    }

    void addToObjective(double points) {
        constant += points;
    }

    /** Adds the constraints that no zone is loaded beyond its free GPUs, and the objective. */
    void finish(TakenGpus takenGpus) {
        loads.forEach((cell, load) -> model.addLessOrEqual(
                load, takenGpus.freeAmong(cell.zone().firstGpu(), cell.zone().size(), cell.step())));
        loads.clear();
        model.maximize(objective);
    }

    /** Converts a value of CP-SAT's scaled objective back into points. */
    double points(double scaled) {
        return constant + scaled / scale;
    }

    void countTerms(long terms) throws Abandoned {
        termsLeft -= terms;
        if (termsLeft < 0 || timeIsUp.getAsBoolean()) {
            throw new Abandoned();
        }
    }
}
