package dev.weft.optimizer;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.weft.optimizer.Solvers.Solved;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** Large neighbourhood search: frees a few jobs on a few hosts of the best plan, and solves that part with CP-SAT. */
final class NeighbourhoodSearch {
    private static final Duration TIME_EACH = Duration.ofMillis(300);
    /** The most hosts in a neighbourhood. A model that only counts each host's GPUs is cheaper, so it can take more. */
    private static final int MAX_HOSTS_TO_PLACE = 3;

    private static final int MAX_HOSTS_TO_COUNT = 7;
    /**
     * How many jobs are freed. The number grows while neighbourhoods are solved in time, and shrinks when they are not.
     */
    private static final int FIRST_SIZE = 5;

    private static final int MIN_SIZE = 2;
    private static final int MAX_SIZE = 40;

    private final ProblemInstance instance;
    private final HostLayout hosts;
    private final LagrangianBound prices;
    private final Incumbent best;
    private final Solvers solvers;
    private final SolutionRefiner refiner;
    private final Random random;
    private final Map<Granularity, Integer> sizes = new EnumMap<>(Granularity.class);

    NeighbourhoodSearch(
            ProblemInstance instance,
            LagrangianBound prices,
            Incumbent best,
            Solvers solvers,
            SolutionRefiner refiner,
            Random random) {
        this.instance = instance;
        this.prices = prices;
        this.best = best;
        this.solvers = solvers;
        this.refiner = refiner;
        this.random = random;
        hosts = instance.hosts();
    }

    void tryOne() {
        Granularity granularity = random.nextBoolean() ? Granularity.HOST : Granularity.GPU;
        int size = sizes.getOrDefault(granularity, FIRST_SIZE);
        double objective = best.objective();
        Plan plan = best.plan();
        ModelScope neighbourhood = neighbourhood(plan, objective, someHosts(plan, granularity), size);
        Optional<Solved> solved = solvers.solve(granularity, neighbourhood, plan, SolverMode.SEARCH, TIME_EACH);
        solved.ifPresent(solution -> refiner.place(solution, TIME_EACH));
        boolean easy = solved.isPresent() && solved.get().optimal();
        sizes.put(granularity, Math.max(MIN_SIZE, Math.min(MAX_SIZE, easy ? size + 1 : size - 2)));
    }

    private ModelScope neighbourhood(Plan plan, double objective, BitSet open, int size) {
        int step = random.nextInt(instance.steps());
        List<Plan.Placement> freed = shuffled(plan.jobs()).stream()
                .filter(placed -> !instance.job(placed).isInherited()
                        && placed.gpus().stream().allMatch(gpu -> open.get(hosts.of(gpu))))
                .sorted(comparingInt(placed -> distance(instance.option(placed), step)))
                .limit(size)
                .toList();
        List<ModelScope.Choice> choices = new ArrayList<>();
        freed.forEach(placed -> choices.add(choice(instance.job(placed), open, objective)));
        Set<String> placedJobs = plan.jobs().stream().map(Plan.Placement::job).collect(toSet());
        shuffled(instance.waiting()).stream()
                .filter(job -> !placedJobs.contains(job.id()))
                .limit(size)
                .forEach(job -> choices.add(choice(job, open, objective)));
        List<Plan.Placement> fixedJobs = new ArrayList<>(plan.jobs());
        fixedJobs.removeAll(freed);
        return new ModelScope(open, fixedJobs, choices, serviceScopes(plan, open));
    }

    /**
     * Draws random hosts, and adds the other hosts of one job that runs there, since a job can move only if all its
     * hosts are included.
     */
    private BitSet someHosts(Plan plan, Granularity granularity) {
        BitSet drawn = new BitSet();
        int most = granularity == Granularity.GPU ? MAX_HOSTS_TO_PLACE : MAX_HOSTS_TO_COUNT;
        random.ints(random.nextInt(2, most + 1), 0, hosts.count()).forEach(drawn::set);
        BitSet open = (BitSet) drawn.clone();
        shuffled(plan.jobs()).stream()
                .map(placed -> hosts.of(placed.gpus()))
                .filter(used -> used.intersects(drawn))
                .findFirst()
                .ifPresent(open::or);
        return open;
    }

    private ModelScope.Choice choice(JobDemand job, BitSet open, double objective) {
        return new ModelScope.Choice(job, prices.optionsToReach(job, objective), open, false);
    }

    private List<ModelScope.ServiceScope> serviceScopes(Plan plan, BitSet open) {
        Map<String, List<List<Integer>>> holdings =
                plan.services().stream().collect(toMap(Plan.ServiceHolding::service, Plan.ServiceHolding::gpusByStep));
        return instance.problem().services().stream()
                .map(service -> Objects.requireNonNull(holdings.get(service.id())).stream()
                        .map(gpus -> gpus.stream()
                                .filter(gpu -> !open.get(hosts.of(gpu)))
                                .toList())
                        .toList())
                .map(elsewhere -> new ModelScope.ServiceScope(open, elsewhere))
                .toList();
    }

    private static int distance(RunOption option, int step) {
        return Math.max(0, Math.max(option.start() - step, step - option.end()));
    }

    private <T> List<T> shuffled(List<T> items) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }
}
