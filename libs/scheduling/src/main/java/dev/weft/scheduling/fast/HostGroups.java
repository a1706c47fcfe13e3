package dev.weft.scheduling.fast;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Divides a pool's hosts into {@link HostGroup}s, and converts between their masks and pool-wide GPU numbers. */
final class HostGroups {
    private final HostGroup[] groups;
    private final int[] groupOf;
    private final int smallestHost;
    private final int largestHost;
    private final int narrowestSpan;
    /** Bit k is set if some set of hosts has exactly k GPUs. It is not computed if all hosts have the same size. */
    private final BigInteger totals;

    HostGroups(List<Integer> hosts, boolean maySplitJobs) {
        List<HostGroup> closed = new ArrayList<>();
        int firstGpu = 0;
        int used = 0;
        long firsts = 0;
        long lasts = 0;
        int smallest = Long.SIZE;
        int largest = 0;
        for (int size : hosts) {
            if (used + size > Long.SIZE) {
                closed.add(new HostGroup(firstGpu, firsts, lasts));
                firstGpu += used;
                used = 0;
                firsts = 0;
                lasts = 0;
            }
            if (size > 0) {
                firsts |= 1L << used;
                used += size;
                lasts |= 1L << (used - 1);
                smallest = Math.min(smallest, size);
                largest = Math.max(largest, size);
            }
        }
        if (used > 0) {
            closed.add(new HostGroup(firstGpu, firsts, lasts));
        }
        groups = closed.toArray(new HostGroup[0]);
        smallestHost = smallest;
        largestHost = largest;
        narrowestSpan = maySplitJobs ? 2 * smallest : largest + 1;
        totals = smallest == largest ? BigInteger.ZERO : totalsOf(hosts);
        groupOf = new int[firstGpu + used];
        for (int group = 0; group < groups.length; group++) {
            int first = groups[group].firstGpu();
            Arrays.fill(groupOf, first, first + Long.bitCount(groups[group].gpus()), group);
        }
    }

    private static BigInteger totalsOf(List<Integer> hosts) {
        BigInteger totals = BigInteger.ONE;
        for (int size : hosts) {
            totals = totals.or(totals.shiftLeft(size));
        }
        return totals;
    }

    /** Whether the empty pool has a block of this width. */
    boolean canHold(int width) {
        return width <= largestHost
                || (smallestHost == largestHost ? width <= gpus() && width % largestHost == 0 : totals.testBit(width));
    }

    boolean maySpanHosts(int width) {
        return width >= narrowestSpan;
    }

    int count() {
        return groups.length;
    }

    HostGroup get(int group) {
        return groups[group];
    }

    int gpus() {
        return groupOf.length;
    }

    int smallestHost() {
        return smallestHost;
    }

    int largestHost() {
        return largestHost;
    }

    /** Null for no GPUs. */
    @Nullable
    GroupBlock blockOf(List<Integer> gpus) {
        GroupBlock block = null;
        int group = 0;
        long mask = 0;
        for (int gpu : gpus) {
            if (groupOf[gpu] != group && mask != 0) {
                block = new GroupBlock(group, mask, block);
                mask = 0;
            }
            group = groupOf[gpu];
            mask |= 1L << (gpu - groups[group].firstGpu());
        }
        return mask == 0 ? block : new GroupBlock(group, mask, block);
    }

    /** The slot's pool-wide GPU numbers, in rising order. */
    List<Integer> gpusOf(Slot slot) {
        Integer[] gpus = new Integer[slot.width()];
        int count = 0;
        for (GroupBlock part = slot.block(); part != null; part = part.rest()) {
            for (long left = part.gpus(); left != 0; left &= left - 1) {
                gpus[count++] = groups[part.group()].firstGpu() + Long.numberOfTrailingZeros(left);
            }
        }
        if (slot.block().rest() != null) {
            Arrays.sort(gpus);
        }
        return List.of(gpus);
    }
}
