package dev.weft.optimizer;

import com.google.ortools.sat.CpSolver;
import com.google.ortools.sat.LinearExpr;
import com.google.ortools.sat.LinearExprBuilder;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The CP-SAT model of one {@link ModelScope} at one {@link Granularity}: the planning rules and the objective. */
final class GridModel {
    private final ProblemInstance instance;
    private final Granularity granularity;
    private final ModelScope scope;
    private final ModelBuilder builder;
    private final TakenGpus takenGpus;
    private final LinearExprBuilder overhang = LinearExpr.newBuilder();
    private final List<JobModel> jobs = new ArrayList<>();
    private final List<ServiceModel> services = new ArrayList<>();

    /** The search starts from {@code hint}, which must lie within the scope. */
    GridModel(
            ProblemInstance instance,
            Granularity granularity,
            ModelScope scope,
            ModelBuilder builder,
            @Nullable Plan hint)
            throws ModelBuilder.Abandoned {
        this.instance = instance;
        this.granularity = granularity;
        this.scope = scope;
        this.builder = builder;
        takenGpus = new TakenGpus(instance, scope.hosts(), scope.fixedJobs());
        Map<String, Plan.Placement> placements = new HashMap<>();
        Map<String, List<List<Integer>>> holdings = new HashMap<>();
        if (hint != null) {
            hint.jobs().forEach(placed -> placements.put(placed.job(), placed));
            hint.services().forEach(holding -> holdings.put(holding.service(), holding.gpusByStep()));
        }
        for (ModelScope.Choice choice : scope.choices()) {
            jobs.add(new JobModel(this, choice, placements.get(choice.job().id())));
        }
        List<List<Integer>> nothing = Collections.nCopies(instance.steps(), List.of());
        for (ServiceDemand service : instance.problem().services()) {
            ModelScope.ServiceScope serviceScope = scope.services().get(services.size());
            services.add(new ServiceModel(this, service, serviceScope, holdings.getOrDefault(service.id(), nothing)));
        }
        builder.model().addLessOrEqual(overhang, instance.overhangRoomBeside(scope.fixedJobs()));
        builder.addToObjective(instance.value(scope.fixedJobs()));
        builder.finish(takenGpus);
    }

    ProblemInstance instance() {
        return instance;
    }

    Granularity granularity() {
        return granularity;
    }

    ModelBuilder builder() {
        return builder;
    }

    TakenGpus takenGpus() {
        return takenGpus;
    }

    /** The GPUs that the scope's jobs hold past the horizon. */
    LinearExprBuilder overhang() {
        return overhang;
    }

    /** A scope that fixes the solution's starts and widths, so that a finer model has only to choose the GPUs. */
    ModelScope pinned(CpSolver solved) {
        return new ModelScope(
                scope.hosts(),
                scope.fixedJobs(),
                jobs.stream().flatMap(job -> job.pinned(solved).stream()).toList(),
                services.stream().map(service -> service.pinned(solved)).toList());
    }

    /** Only at {@link Granularity#GPU}. */
    Plan plan(CpSolver solved) {
        return new Plan(
                Stream.concat(scope.fixedJobs().stream(), jobs.stream().flatMap(job -> job.placement(solved).stream()))
                        .toList(),
                services.stream().map(service -> service.holding(solved)).toList());
    }
}
