package dev.weft.optimizer;

import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.IntVar;
import com.google.ortools.sat.LinearArgument;
import com.google.ortools.sat.LinearExpr;
import com.google.ortools.sat.LinearExprBuilder;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One service's part of a model: how many GPUs it holds in each zone at each step, within its range and swap limit. */
final class ServiceModel {
    /** The GPUs held in one zone at one step: at most {@code max}, and {@code hint} in the hinted plan. */
    private record Count(LinearArgument gpus, int max, int hint) {
        static Count fixed(int gpus) {
            return new Count(LinearExpr.constant(gpus), gpus, gpus);
        }
    }

    private final GridModel grid;
    private final ModelBuilder builder;
    private final ServiceDemand service;
    private final ModelScope.ServiceScope serviceScope;
    private final List<Granularity.Zone> zones;
    private final List<List<Count>> countsByStep = new ArrayList<>();

    ServiceModel(GridModel grid, ServiceDemand service, ModelScope.ServiceScope serviceScope, List<List<Integer>> hint)
            throws ModelBuilder.Abandoned {
        this.grid = grid;
        this.service = service;
        this.serviceScope = serviceScope;
        builder = grid.builder();
        HostLayout hosts = grid.instance().hosts();
        zones = grid.granularity().zonesOn(hosts, serviceScope.hosts());
        List<Count> before = zones.stream()
                .map(zone -> Count.fixed(zone.countAmong(service.running())))
                .toList();
        List<Integer> elsewhereBefore = service.running().stream()
                .filter(gpu -> !serviceScope.hosts().get(hosts.of(gpu)))
                .toList();
        for (int step = 0; step < grid.instance().steps(); step++) {
            List<Count> counts = counts(step, hint.get(step));
            List<Integer> elsewhere = serviceScope.elsewhere().get(step);
            limitSize(counts, elsewhere.size(), step);
            if (step > 0 || !service.running().isEmpty()) {
                limitSwaps(before, counts, service.maxSwap() - differing(elsewhereBefore, elsewhere));
            }
            countsByStep.add(counts);
            before = counts;
            elsewhereBefore = elsewhere;
        }
    }

    private List<Count> counts(int step, List<Integer> hinted) throws ModelBuilder.Abandoned {
        List<Count> counts = new ArrayList<>();
        for (Granularity.Zone zone : zones) {
            int max = Math.min(service.maxGpus(), grid.takenGpus().freeAmong(zone.firstGpu(), zone.size(), step));
            if (max == 0) {
                builder.countTerms(1);
                counts.add(Count.fixed(0));
                continue;
            }
            int hint = zone.countAmong(hinted);
            IntVar gpus = builder.newInteger(max, hint);
            builder.addLoad(zone, step, step + 1, gpus, 1);
            counts.add(new Count(gpus, max, hint));
        }
        return counts;
    }

    private void limitSize(List<Count> counts, int elsewhere, int step) throws ModelBuilder.Abandoned {
        LinearExprBuilder size = LinearExpr.newBuilder().add(elsewhere);
        counts.forEach(count -> size.add(count.gpus()));
        builder.model()
                .addLinearConstraint(
                        size, Math.max(service.minGpus(), serviceScope.atLeast().get(step)), service.maxGpus());
        int demand = service.demand().get(step);
        int meetable = Math.min(
                Math.min(demand, service.maxGpus()), grid.instance().hosts().gpus());
        int hinted = elsewhere + counts.stream().mapToInt(Count::hint).sum();
        IntVar shortfall = builder.newInteger(meetable, Math.max(0, meetable - hinted));
        builder.model().addGreaterOrEqual(size.add(shortfall), meetable);
        double price = grid.instance().problem().shortfallPrice();
        builder.addToObjective(shortfall, -price);
        builder.addToObjective(-price * (demand - meetable));
    }

    private void limitSwaps(List<Count> before, List<Count> after, int allowed) throws ModelBuilder.Abandoned {
        LinearExprBuilder swaps = LinearExpr.newBuilder();
        for (int zone = 0; zone < zones.size(); zone++) {
            Count from = before.get(zone);
            Count to = after.get(zone);
            if (from.max() == 0 || to.max() == 0) {
                swaps.add(from.gpus()).add(to.gpus());
                continue;
            }
            IntVar gain = builder.newInteger(to.max(), Math.max(0, to.hint() - from.hint()));
            builder.model()
                    .addLessOrEqual(
                            to.gpus(), LinearExpr.newBuilder().add(from.gpus()).add(gain));
            IntVar loss = builder.newInteger(from.max(), Math.max(0, from.hint() - to.hint()));
            builder.model()
                    .addLessOrEqual(
                            from.gpus(), LinearExpr.newBuilder().add(to.gpus()).add(loss));
            swaps.add(gain).add(loss);
        }
        builder.model().addLessOrEqual(swaps, allowed);
    }

    private static int differing(List<Integer> some, List<Integer> others) {
        BitSet differing = new BitSet();
        some.forEach(differing::flip);
        others.forEach(differing::flip);
        return differing.cardinality();
    }

    /**
     * The service's scope, fixed to the demand that the solution meets, and to its hosts if the model tells hosts
     * apart.
     */
    ModelScope.ServiceScope pinned(CpSolver solved) {
        List<Integer> met = IntStream.range(0, countsByStep.size())
                .mapToObj(step -> Math.min(service.demand().get(step), size(solved, step)))
                .toList();
        List<Integer> used = IntStream.range(0, countsByStep.size())
                .boxed()
                .flatMap(step -> firstGpusOfZonesUsed(solved, step))
                .toList();
        BitSet where = grid.granularity() == Granularity.POOL
                ? serviceScope.hosts()
                : grid.instance().hosts().of(used);
        return new ModelScope.ServiceScope(where, serviceScope.elsewhere(), met);
    }

    private int size(CpSolver solved, int step) {
        return serviceScope.elsewhere().get(step).size()
                + countsByStep.get(step).stream()
                        .mapToInt(count -> (int) solved.value(count.gpus()))
                        .sum();
    }

    /** Only at {@link Granularity#GPU}. */
    Plan.ServiceHolding holding(CpSolver solved) {
        return new Plan.ServiceHolding(
                service.id(),
                IntStream.range(0, countsByStep.size())
                        .mapToObj(step -> Stream.concat(
                                        firstGpusOfZonesUsed(solved, step), serviceScope.elsewhere().get(step).stream())
                                .sorted()
                                .toList())
                        .toList());
    }

    private Stream<Integer> firstGpusOfZonesUsed(CpSolver solved, int step) {
        return IntStream.range(0, zones.size())
                .filter(zone -> solved.value(countsByStep.get(step).get(zone).gpus()) > 0)
                .mapToObj(zone -> zones.get(zone).firstGpu());
    }
}
