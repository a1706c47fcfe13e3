package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Which GPUs the services hold at each step. They all take GPUs in one fixed order and release them in reverse, so that
 * the GPUs left for jobs stay contiguous.
 *
 * @param shortfall the GPU-steps of demand that are not met
 */
record ServiceLayout(List<Plan.ServiceHolding> holdings, long shortfall) {
    /** Reserves the services' GPUs in {@code occupancy}, which must already have the holds and the running jobs. */
    static ServiceLayout reserve(Problem problem, int[] demandCaps, Occupancy occupancy) {
        return problem.services().isEmpty()
                ? new ServiceLayout(List.of(), 0)
                : new Builder(problem, occupancy).build(demandCaps);
    }

    /** Its bit sets are indexed by position in the growth order, and not by GPU number. */
    private static final class Builder {
        private final Problem problem;
        private final List<ServiceDemand> services;
        private final Occupancy occupancy;
        private final int[] growthOrder;
        private final BitSet[] opening;
        private final BitSet[] held;
        private final BitSet spare = new BitSet();

        Builder(Problem problem, Occupancy occupancy) {
            this.problem = problem;
            this.occupancy = occupancy;
            services = problem.services();
            growthOrder = growthOrder(problem);
            int[] positionOf = new int[growthOrder.length];
            opening = emptySets(problem.steps() + 1);
            int[] openFrom = openFrom();
            for (int position = 0; position < growthOrder.length; position++) {
                positionOf[growthOrder[position]] = position;
                opening[openFrom[growthOrder[position]]].set(position);
            }
            held = emptySets(services.size());
            for (int service = 0; service < held.length; service++) {
                for (int gpu : services.get(service).running()) {
                    if (openFrom[gpu] > 0) {
                        throw new NoPlanException(
                                "No plan: service '" + services.get(service).id() + "' runs on GPU " + gpu
                                        + ", which is held for other work");
                    }
                    held[service].set(positionOf[gpu]);
                }
            }
        }

        /**
         * For each GPU, the step from which no hold or running job needs it. A service takes it no earlier, and so is
         * never forced off it.
         */
        private int[] openFrom() {
            int[] from = new int[growthOrder.length];
            problem.jobs()
                    .forEach(job -> job.running()
                            .forEach(gpu -> from[gpu] = Math.min(
                                    problem.steps(),
                                    problem.length(job, job.running().size()))));
            for (Hold hold : problem.holds()) {
                int end = Math.min(problem.steps(), hold.toStep());
                if (hold.fromStep() < end) {
                    hold.gpus().forEach(gpu -> from[gpu] = Math.max(from[gpu], end));
                }
            }
            return from;
        }

        ServiceLayout build(int[] demandCaps) {
            int[] capacity = new int[problem.steps()];
            Arrays.setAll(capacity, step -> opening[step].cardinality());
            for (int step = 1; step < capacity.length; step++) {
                capacity[step] += capacity[step - 1];
            }
            ServiceSizes sizes = new ServiceSizes(services, demandCaps, capacity);
            Arrays.stream(held).forEach(opening[0]::andNot);
            List<List<List<Integer>>> gpus = services.stream()
                    .<List<List<Integer>>>map(service -> new ArrayList<>())
                    .toList();
            for (int step = 0; step < problem.steps(); step++) {
                resize(sizes, step);
                for (int service = 0; service < held.length; service++) {
                    List<List<Integer>> byStep = gpus.get(service);
                    boolean same = step > 0 && sizes.at(service, step) == sizes.at(service, step - 1);
                    byStep.add(same ? byStep.get(step - 1) : gpusOf(held[service]));
                }
            }
            List<Plan.ServiceHolding> holdings = new ArrayList<>();
            long shortfall = 0;
            for (int service = 0; service < held.length; service++) {
                holdings.add(new Plan.ServiceHolding(services.get(service).id(), List.copyOf(gpus.get(service))));
                for (int step = 0; step < problem.steps(); step++) {
                    occupancy.reserve(gpus.get(service).get(step), step, step + 1);
                    shortfall += Math.max(0, services.get(service).demand().get(step) - sizes.at(service, step));
                }
            }
            return new ServiceLayout(List.copyOf(holdings), shortfall);
        }

        /** All services shrink before any grows, so that a GPU can pass from one to another within a step. */
        private void resize(ServiceSizes sizes, int step) {
            spare.or(opening[step]);
            for (int service = 0; service < held.length; service++) {
                for (int size = held[service].cardinality(); size > sizes.at(service, step); size--) {
                    move(held[service].length() - 1, held[service], spare);
                }
            }
            for (int service = 0; service < held.length; service++) {
                for (int size = held[service].cardinality(); size < sizes.at(service, step); size++) {
                    move(spare.nextSetBit(0), spare, held[service]);
                }
            }
        }

        private static void move(int position, BitSet from, BitSet to) {
            from.clear(position);
            to.set(position);
        }

        private List<Integer> gpusOf(BitSet positions) {
            BitSet gpus = new BitSet(growthOrder.length);
            for (int position = positions.nextSetBit(0); position >= 0; position = positions.nextSetBit(position + 1)) {
                gpus.set(growthOrder[position]);
            }
            List<Integer> sorted = new ArrayList<>(gpus.cardinality());
            for (int gpu = gpus.nextSetBit(0); gpu >= 0; gpu = gpus.nextSetBit(gpu + 1)) {
                sorted.add(gpu);
            }
            return Collections.unmodifiableList(sorted);
        }

        private static BitSet[] emptySets(int count) {
            return IntStream.range(0, count).mapToObj(i -> new BitSet()).toArray(BitSet[]::new);
        }
    }

    /**
     * Every GPU, in the order in which services take them: first the hosts that they already run on, then the small
     * hosts, then the last ones, since jobs fill the pool from the first. Within a host, the order begins at the end
     * that is nearer to the GPUs that services already have.
     */
    private static int[] growthOrder(Problem problem) {
        BitSet serving = new BitSet();
        problem.services().forEach(service -> service.running().forEach(serving::set));
        List<Host> hosts = new ArrayList<>();
        int first = 0;
        for (int size : problem.hosts()) {
            hosts.add(new Host(first, size, serving.get(first, first + size)));
            first += size;
        }
        return hosts.stream()
                .sorted(Comparator.<Host>comparingInt(host -> -host.serving().cardinality())
                        .thenComparingInt(Host::size)
                        .thenComparingInt(host -> -host.first()))
                .flatMapToInt(Host::gpusInGrowthOrder)
                .toArray();
    }

    private record Host(int first, int size, BitSet serving) {
        IntStream gpusInGrowthOrder() {
            boolean upwards = !serving.isEmpty() && serving.nextSetBit(0) < size - serving.length();
            return IntStream.range(0, size).map(i -> first + (upwards ? i : size - 1 - i));
        }
    }
}
