package dev.weft.scheduling.verify;

import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Checks a plan before it is acted on. It reads only the components of the model's records, and works out lengths,
 * widths, blocks and peaks itself, so that a planner's mistake is not repeated here.
 */
public final class Verifier {
    private final Problem problem;
    private final BitSet hostEdges = new BitSet();
    private final int gpus;
    private final GpuOwners owners;
    private long inheritedOverhang;
    private long newOverhang;

    private Verifier(Problem problem) {
        this.problem = problem;
        int edge = 0;
        hostEdges.set(edge);
        for (int size : problem.hosts()) {
            edge += size;
            hostEdges.set(edge);
        }
        gpus = edge;
        owners = new GpuOwners(gpus);
    }

    /** Throws {@link IllegalPlanException}, naming the first rule that the plan breaks. */
    public static void check(Problem problem, Plan plan) {
        Verifier verifier = new Verifier(problem);
        verifier.checkJobs(plan.jobs());
        verifier.checkServices(plan.services());
        verifier.checkOverhang();
        problem.holds().forEach(verifier::checkHold);
    }

    private void checkJobs(List<Plan.Placement> placements) {
        Map<String, Plan.Placement> unchecked = new HashMap<>();
        for (Plan.Placement placed : placements) {
            if (unchecked.put(placed.job(), placed) != null) {
                throw Rule.UNINTERRUPTED.broken(placed.job() + " is placed more than once");
            }
        }
        for (JobDemand job : problem.jobs()) {
            Plan.Placement placed = unchecked.remove(job.id());
            if (placed != null) {
                checkJob(job, placed);
            } else if (!job.running().isEmpty()) {
                throw Rule.RANGE.broken(job.id() + " is running, and is left out");
            }
        }
        if (!unchecked.isEmpty()) {
            throw Rule.ONE_OWNER.broken("there is no job among " + unchecked.keySet());
        }
    }

    private void checkJob(JobDemand job, Plan.Placement placed) {
        BitSet block = setOf(job.id(), placed.gpus());
        int width = placed.gpus().size();
        int start = placed.startStep();
        boolean inherited = !job.running().isEmpty();
        if (!inherited) {
            checkStart(job, start);
            checkWidth(job, width);
        } else if (start != 0 || !block.equals(setOf(job.id(), job.running()))) {
            throw Rule.RANGE.broken(job.id() + " does not keep the GPUs that it is running on");
        }
        if (!isBlock(block)) {
            throw Rule.BLOCK.broken(job.id() + " is on GPUs " + block);
        }
        double steps = job.gpuHours() * 60 / problem.stepMinutes() / width;
        long end = start + (long) Math.min(1 << 30, Math.max(1, Math.ceil(steps - 1e-9)));
        for (int gpu : placed.gpus()) {
            owners.add(job.id(), gpu, start, end);
        }
        if (end > problem.steps() && inherited) {
            inheritedOverhang += width;
        } else if (end > problem.steps()) {
            newOverhang += width;
        }
    }

    private void checkStart(JobDemand job, int start) {
        int earliest = Math.max(0, job.earliestStep());
        if (start < earliest || start >= problem.steps()) {
            throw Rule.RANGE.broken(job.id() + " starts at step " + start + ", outside steps " + earliest + " to "
                    + (problem.steps() - 1));
        }
    }

    private static void checkWidth(JobDemand job, int width) {
        int min = job.gpus().min();
        int max = job.gpus().max();
        if (width < Math.max(1, min) || width > max) {
            throw Rule.RANGE.broken(job.id() + " has " + width + " GPUs, not " + min + " to " + max);
        }
        if (min != max && Integer.bitCount(width) != 1) {
            throw Rule.BLOCK.broken(job.id() + " has " + width + " GPUs, which is no power of two");
        }
    }

    /** Whether the GPUs are consecutive within one host, or are whole hosts. */
    private boolean isBlock(BitSet block) {
        int first = block.nextSetBit(0);
        if (block.length() <= hostEdges.nextSetBit(first + 1)) {
            return block.nextClearBit(first) == block.length();
        }
        for (int from = first; from >= 0; from = block.nextSetBit(block.nextClearBit(from))) {
            if (!hostEdges.get(from) || !hostEdges.get(block.nextClearBit(from))) {
                return false;
            }
        }
        return true;
    }

    private void checkServices(List<Plan.ServiceHolding> holdings) {
        Map<String, List<List<Integer>>> unchecked = new HashMap<>();
        for (Plan.ServiceHolding holding : holdings) {
            if (unchecked.put(holding.service(), holding.gpusByStep()) != null) {
                throw Rule.ONE_OWNER.broken(holding.service() + " is listed more than once");
            }
        }
        for (ServiceDemand service : problem.services()) {
            List<List<Integer>> gpusByStep = unchecked.remove(service.id());
            if (gpusByStep == null || gpusByStep.size() != problem.steps()) {
                throw Rule.RANGE.broken(service.id() + " needs a holding for each of " + problem.steps() + " steps");
            }
            checkService(service, gpusByStep);
        }
        if (!unchecked.isEmpty()) {
            throw Rule.ONE_OWNER.broken("there is no service among " + unchecked.keySet());
        }
    }

    private void checkService(ServiceDemand service, List<List<Integer>> gpusByStep) {
        String id = service.id();
        BitSet before = setOf(id, service.running().isEmpty() ? gpusByStep.get(0) : service.running());
        int[] heldSince = new int[gpus];
        for (int step = 0; step < problem.steps(); step++) {
            BitSet held = setOf(id, gpusByStep.get(step));
            if (held.cardinality() < service.minGpus() || held.cardinality() > service.maxGpus()) {
                throw Rule.RANGE.broken(id + " holds " + held.cardinality() + " GPUs at step " + step);
            }
            BitSet swapped = (BitSet) held.clone();
            swapped.xor(before);
            if (swapped.cardinality() > service.maxSwap()) {
                throw Rule.SWAP.broken(id + " swaps " + swapped.cardinality() + " GPUs at step " + step);
            }
            for (int gpu : swapped.stream().toArray()) {
                if (held.get(gpu)) {
                    heldSince[gpu] = step;
                } else {
                    owners.add(id, gpu, heldSince[gpu], step);
                }
            }
            before = held;
        }
        before.stream().forEach(gpu -> owners.add(id, gpu, heldSince[gpu], problem.steps()));
    }

    private void checkOverhang() {
        long room = gpus - inheritedOverhang - problem.keptPastHorizon();
        for (ServiceDemand service : problem.services()) {
            room -= Math.min(service.maxGpus(), Math.max(service.minGpus(), Collections.max(service.demand())));
        }
        if (newOverhang > Math.max(0, room)) {
            throw Rule.OVERHANG.broken("new jobs keep " + newOverhang + " GPUs, with room for " + Math.max(0, room));
        }
    }

    private void checkHold(Hold hold) {
        for (int gpu : hold.gpus()) {
            Optional<String> owner = owners.ownerDuring(gpu, hold.fromStep(), hold.toStep());
            if (owner.isPresent()) {
                throw Rule.HOLD.broken(owner.get() + " takes GPU " + gpu + ", held from step " + hold.fromStep()
                        + " until step " + hold.toStep());
            }
        }
    }

    private BitSet setOf(String owner, List<Integer> numbers) {
        BitSet set = new BitSet();
        for (int gpu : numbers) {
            if (gpu < 0 || gpu >= gpus || set.get(gpu)) {
                throw Rule.ONE_OWNER.broken(owner + " lists GPU " + gpu + ", which does not exist or is listed twice");
            }
            set.set(gpu);
        }
        return set;
    }
}
