package dev.weft.scheduling.fifo;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.NoPlanException;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Planner;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Each service reserves its peak for the whole horizon. Jobs start in list order, each as wide as then fits; one that
 * could never fit beside the reservations is passed over.
 */
public final class FifoPlanner implements Planner {
    /** Throws {@link NoPlanException} where {@link #whyUndefined} gives a reason. */
    @Override
    public Plan plan(Problem problem) {
        whyUndefined(problem).ifPresent(reason -> {
            throw new NoPlanException("FIFO is undefined: " + reason);
        });
        BitSet spare = notInherited(problem);
        BitSet unreserved = new BitSet();
        unreserved.set(0, problem.gpus());
        List<Plan.ServiceHolding> services = new ArrayList<>();
        for (ServiceDemand service : problem.services()) {
            List<Integer> reserved = reserve(service, spare);
            reserved.forEach(unreserved::clear);
            services.add(growInto(reserved, service, problem.steps()));
        }
        return new Plan(startInOrder(problem, unreserved), List.copyOf(services));
    }

    /** Empty if this policy has a legal plan for the problem. */
    public static Optional<String> whyUndefined(Problem problem) {
        if (!problem.holds().isEmpty() || problem.keptPastHorizon() > 0) {
            return Optional.of("it does not plan around holds");
        }
        long missing = 0;
        for (ServiceDemand service : problem.services()) {
            int running = service.running().size();
            if (running > service.maxGpus()) {
                return Optional.of("service '%s' runs on more than its maxGpus".formatted(service.id()));
            }
            if (running > 0 && service.minGpus() - running > service.maxSwap()) {
                return Optional.of("service '%s' cannot reach its minGpus in one step".formatted(service.id()));
            }
            missing += Math.max(0, service.peak() - running);
        }
        int spare = notInherited(problem).cardinality();
        return missing > spare
                ? Optional.of("the services' peaks need " + missing + " more GPUs, and what is running leaves " + spare)
                : Optional.empty();
    }

    private static BitSet notInherited(Problem problem) {
        BitSet spare = new BitSet();
        spare.set(0, problem.gpus());
        problem.jobs().forEach(job -> job.running().forEach(spare::clear));
        problem.services().forEach(service -> service.running().forEach(spare::clear));
        return spare;
    }

    /** What the service runs on, then the last spare GPUs up to its peak. */
    private static List<Integer> reserve(ServiceDemand service, BitSet spare) {
        List<Integer> reserved = new ArrayList<>(service.running());
        for (int missing = service.peak() - reserved.size(); missing > 0; missing--) {
            int last = spare.length() - 1;
            spare.clear(last);
            reserved.add(last);
        }
        return reserved;
    }

    private static Plan.ServiceHolding growInto(List<Integer> reserved, ServiceDemand service, int steps) {
        int size = service.running().isEmpty()
                ? reserved.size()
                : service.running().size();
        List<Integer> held = List.of();
        List<List<Integer>> gpusByStep = new ArrayList<>();
        for (int step = 0; step < steps; step++) {
            size += Math.min(service.maxSwap(), reserved.size() - size);
            if (size != held.size()) {
                held = reserved.stream().limit(size).sorted().toList();
            }
            gpusByStep.add(held);
        }
        return new Plan.ServiceHolding(service.id(), List.copyOf(gpusByStep));
    }

    private static List<Plan.Placement> startInOrder(Problem problem, BitSet unreserved) {
        FirstFit firstFit = new FirstFit(problem.hosts());
        Map<GpuRange, Boolean> couldEverFit = new HashMap<>();
        Started started = new Started(problem, unreserved);
        problem.jobs().stream().filter(JobDemand::isInherited).forEach(job -> started.add(job, job.running()));
        for (JobDemand job : problem.jobs()) {
            if (started.now >= problem.steps()) {
                break;
            }
            int[] widths = job.gpus().widths();
            if (job.isInherited()
                    || !couldEverFit.computeIfAbsent(
                            job.gpus(),
                            range -> firstFit.widest(unreserved, widths).isPresent())) {
                continue;
            }
            for (; started.now < problem.steps(); started.advance()) {
                Optional<List<Integer>> block =
                        started.now < job.earliestStep() ? Optional.empty() : firstFit.widest(started.free, widths);
                if (block.isPresent()) {
                    started.add(job, block.get());
                    break;
                }
            }
        }
        return List.copyOf(started.placements);
    }

    /** The jobs so far. Starts never go back in time, so a GPU is free from the end of its last job. */
    private static final class Started {
        private final Problem problem;
        private final BitSet free;
        private final int[] busyUntil;
        private final List<Plan.Placement> placements = new ArrayList<>();
        private int now;

        Started(Problem problem, BitSet unreserved) {
            this.problem = problem;
            free = (BitSet) unreserved.clone();
            busyUntil = new int[problem.gpus()];
        }

        void add(JobDemand job, List<Integer> gpus) {
            int end = now + problem.length(job, gpus.size());
            for (int gpu : gpus) {
                busyUntil[gpu] = end;
                free.clear(gpu);
            }
            placements.add(new Plan.Placement(
                    job.id(), now, job.isInherited() ? gpus.stream().sorted().toList() : gpus));
        }

        void advance() {
            now++;
            for (int gpu = 0; gpu < busyUntil.length; gpu++) {
                if (busyUntil[gpu] == now) {
                    free.set(gpu);
                }
            }
        }
    }
}
