package dev.weft.optimizer;

import com.google.ortools.sat.BoolVar;
import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.LinearExpr;
import com.google.ortools.sat.LinearExprBuilder;
import dev.weft.scheduling.model.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One job's part of a model: a boolean for each start, width and position, of which at most one is true. */
final class JobModel {
    /** If {@code used}, the job holds these GPUs of one host for the whole of the option. */
    private record Piece(BoolVar used, RunOption option, int firstGpu, int gpus) {}

    private final GridModel grid;
    private final ModelBuilder builder;
    private final HostLayout hosts;
    private final ModelScope.Choice choice;
    private final LinearExprBuilder alternatives = LinearExpr.newBuilder();
    private final List<Piece> pieces = new ArrayList<>();

    JobModel(GridModel grid, ModelScope.Choice choice, Plan.@Nullable Placement hint) throws ModelBuilder.Abandoned {
        this.grid = grid;
        this.choice = choice;
        builder = grid.builder();
        hosts = grid.instance().hosts();
        builder.countTerms(1);
        for (RunOption option : choice.options()) {
            List<Integer> hinted = hint != null && option.describes(hint) ? hint.gpus() : List.of();
            builder.countTerms(1);
            if (grid.granularity() == Granularity.POOL) {
                addAnywhere(option, hinted);
            } else {
                addOnOneHost(option, hinted);
                addOnWholeHosts(option, hinted);
            }
        }
        builder.model().addLinearConstraint(alternatives, choice.required() ? 1 : 0, 1);
    }

    private void addAnywhere(RunOption option, List<Integer> hinted) throws ModelBuilder.Abandoned {
        TakenGpus takenGpus = grid.takenGpus();
        if (choice.hosts().stream().anyMatch(host -> takenGpus.blockStarts(host, option.width(), option) != 0)
                || takenGpus.hostsToSpan(choice.hosts(), option).length > 0) {
            hold(newAlternative(option, !hinted.isEmpty()), option, 0, option.width());
        }
    }

    private void addOnOneHost(RunOption option, List<Integer> hinted) throws ModelBuilder.Abandoned {
        BitSet hintedHosts = hosts.of(hinted);
        for (int host : choice.hosts().stream().toArray()) {
            boolean isHinted = hintedHosts.cardinality() == 1 && hintedHosts.get(host);
            long starts = grid.takenGpus().blockStarts(host, option.width(), option);
            boolean exact = grid.granularity() == Granularity.GPU;
            for (starts = exact ? starts : Long.lowestOneBit(starts); starts != 0; starts &= starts - 1) {
                int first = hosts.firstGpu(host) + Long.numberOfTrailingZeros(starts);
                hold(
                        newAlternative(option, isHinted && (!exact || hinted.get(0) == first)),
                        option,
                        first,
                        option.width());
            }
        }
    }

    private void addOnWholeHosts(RunOption option, List<Integer> hinted) throws ModelBuilder.Abandoned {
        int[] candidates = grid.takenGpus().hostsToSpan(choice.hosts(), option);
        if (candidates.length == 0) {
            return;
        }
        BitSet hintedHosts = hosts.of(hinted);
        boolean isHinted = hintedHosts.cardinality() > 1;
        LinearExprBuilder missing = LinearExpr.newBuilder();
        BoolVar spans = newAlternative(option, isHinted);
        missing.addTerm(spans, option.width());
        for (int host : candidates) {
            BoolVar used = builder.newBoolean(isHinted && hintedHosts.get(host));
            builder.model().addImplication(used, spans);
            missing.addTerm(used, -hosts.size(host));
            hold(used, option, hosts.firstGpu(host), hosts.size(host));
        }
        builder.model().addEquality(missing, 0);
    }

    private BoolVar newAlternative(RunOption option, boolean isHinted) throws ModelBuilder.Abandoned {
        BoolVar taken = builder.newBoolean(isHinted);
        alternatives.add(taken);
        builder.addToObjective(taken, option.reward());
        if (option.end() > grid.instance().steps()) {
            grid.overhang().addTerm(taken, option.width());
        }
        return taken;
    }

    private void hold(BoolVar used, RunOption option, int firstGpu, int gpus) throws ModelBuilder.Abandoned {
        pieces.add(new Piece(used, option, firstGpu, gpus));
        int end = Math.min(option.end(), grid.instance().steps());
        for (Granularity.Zone zone : grid.granularity().zonesUnder(hosts, firstGpu, gpus)) {
            builder.addLoad(zone, option.start(), end, used, Math.min(gpus, zone.size()));
        }
    }

    /**
     * The job's choice, fixed to the solution's start and width, and to its hosts if the model tells hosts apart. Empty
     * if the solution leaves the job out.
     */
    Optional<ModelScope.Choice> pinned(CpSolver solved) {
        List<Piece> used = used(solved);
        BitSet where = grid.granularity() == Granularity.POOL
                ? choice.hosts()
                : hosts.of(used.stream().map(Piece::firstGpu).toList());
        return used.stream()
                .findFirst()
                .map(piece -> new ModelScope.Choice(choice.job(), List.of(piece.option()), where, true));
    }

    /** Only at {@link Granularity#GPU}. */
    Optional<Plan.Placement> placement(CpSolver solved) {
        List<Piece> used = used(solved);
        List<Integer> gpus = used.stream()
                .flatMapToInt(piece -> IntStream.range(piece.firstGpu(), piece.firstGpu() + piece.gpus()))
                .boxed()
                .toList();
        return used.stream()
                .findFirst()
                .map(piece ->
                        new Plan.Placement(choice.job().id(), piece.option().start(), gpus));
    }

    private List<Piece> used(CpSolver solved) {
        return pieces.stream()
                .filter(piece -> solved.booleanValue(piece.used()))
                .toList();
    }
}
