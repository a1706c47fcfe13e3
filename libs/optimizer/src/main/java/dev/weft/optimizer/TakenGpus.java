package dev.weft.optimizer;

import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.Plan;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** The GPUs that holds and fixed jobs take on the hosts of a scope, as a bit mask for each host and step. */
final class TakenGpus {
    private final HostLayout hosts;
    private final BitSet watched;
    private final int steps;
    private final long[][] taken;
    /** For each GPU, the first step past the horizon at which it is taken. */
    private final int[] takenAgainAt;

    TakenGpus(ProblemInstance instance, BitSet watched, List<Plan.Placement> fixedJobs) {
        this.watched = watched;
        hosts = instance.hosts();
        steps = instance.steps();
        long[] nothing = new long[steps];
        taken = new long[hosts.count()][];
        Arrays.fill(taken, nothing);
        takenAgainAt = new int[hosts.gpus()];
        Arrays.fill(takenAgainAt, Integer.MAX_VALUE);
        for (Hold hold : instance.problem().holds()) {
            take(hold.gpus(), hold.fromStep(), hold.toStep(), nothing);
        }
        for (Plan.Placement placed : fixedJobs) {
            take(placed.gpus(), placed.startStep(), instance.option(placed).end(), nothing);
        }
    }

    private void take(List<Integer> gpus, int from, int to, long[] shared) {
        for (int gpu : gpus) {
            int host = hosts.of(gpu);
            if (!watched.get(host)) {
                continue;
            }
            if (taken[host] == shared) {
                taken[host] = new long[steps];
            }
            for (int step = Math.max(0, from); step < Math.min(to, steps); step++) {
                taken[host][step] |= 1L << (gpu - hosts.firstGpu(host));
            }
            if (Math.max(from, steps) < to) {
                takenAgainAt[gpu] = Math.min(takenAgainAt[gpu], Math.max(from, steps));
            }
        }
    }

    /** How many of {@code count} consecutive GPUs are free at a step. */
    int freeAmong(int firstGpu, int count, int step) {
        int free = 0;
        for (int gpu = firstGpu; gpu < firstGpu + count; gpu++) {
            int host = hosts.of(gpu);
            free += (int) (~taken[host][step] >>> (gpu - hosts.firstGpu(host)) & 1);
        }
        return free;
    }

    /** A bit for each GPU of the host at which {@code width} consecutive GPUs are free throughout the option. */
    long blockStarts(int host, int width, RunOption option) {
        int size = hosts.size(host);
        if (width > size) {
            return 0;
        }
        long free = -1L >>> (Long.SIZE - size);
        for (int step = option.start(); step < Math.min(option.end(), steps) && free != 0; step++) {
            free &= ~taken[host][step];
        }
        for (int offset = 0; offset < size; offset++) {
            if (takenAgainAt[hosts.firstGpu(host) + offset] < option.end()) {
                free &= ~(1L << offset);
            }
        }
        long starts = free;
        for (int offset = 1; offset < width; offset++) {
            starts &= free >>> offset;
        }
        return starts;
    }

    /**
     * The hosts that the option could span: those that are wholly free and too small for it alone. Empty if no set of
     * them adds up to its width.
     */
    int[] hostsToSpan(BitSet among, RunOption option) {
        int[] free = among.stream()
                .filter(host -> hosts.size(host) < option.width() && blockStarts(host, hosts.size(host), option) != 0)
                .toArray();
        BitSet sums = new BitSet();
        sums.set(0);
        for (int host : free) {
            for (int sum = sums.previousSetBit(option.width() - hosts.size(host));
                    sum >= 0;
                    sum = sums.previousSetBit(sum - 1)) {
                sums.set(sum + hosts.size(host));
            }
            if (sums.get(option.width())) {
                return free;
            }
        }
        return new int[0];
    }
}
