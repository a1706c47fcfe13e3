package dev.weft.scheduling.fast;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A pool's hosts, gathered into racks, and the way between masks and GPU numbers. */
final class Racks {
    private final Rack[] racks;
    private final int[] rackOf;
    private final int smallestHost;
    private final int largestHost;
    private final int narrowestSpan;
    /** Bit k is set if some of the hosts have k GPUs together. Hosts of one size need none. */
    private final BigInteger totals;

    Racks(List<Integer> hosts, boolean splits) {
        List<Rack> closed = new ArrayList<>();
        int firstGpu = 0;
        int used = 0;
        long firsts = 0;
        long lasts = 0;
        int smallest = Long.SIZE;
        int largest = 0;
        for (int size : hosts) {
            if (used + size > Long.SIZE) {
                closed.add(new Rack(firstGpu, firsts, lasts));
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
            closed.add(new Rack(firstGpu, firsts, lasts));
        }
        racks = closed.toArray(new Rack[0]);
        smallestHost = smallest;
        largestHost = largest;
        narrowestSpan = splits ? 2 * smallest : largest + 1;
        totals = smallest == largest ? BigInteger.ZERO : totalsOf(hosts);
        rackOf = new int[firstGpu + used];
        for (int rack = 0; rack < racks.length; rack++) {
            int first = racks[rack].firstGpu();
            Arrays.fill(rackOf, first, first + Long.bitCount(racks[rack].gpus()), rack);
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
        return racks.length;
    }

    Rack get(int rack) {
        return racks[rack];
    }

    int gpus() {
        return rackOf.length;
    }

    int smallestHost() {
        return smallestHost;
    }

    int largestHost() {
        return largestHost;
    }

    /** Null for no GPUs. */
    @Nullable
    Block blockOf(List<Integer> gpus) {
        Block block = null;
        int rack = 0;
        long mask = 0;
        for (int gpu : gpus) {
            if (rackOf[gpu] != rack && mask != 0) {
                block = new Block(rack, mask, block);
                mask = 0;
            }
            rack = rackOf[gpu];
            mask |= 1L << (gpu - racks[rack].firstGpu());
        }
        return mask == 0 ? block : new Block(rack, mask, block);
    }

    /** The slot's GPUs by their numbers across hosts, in rising order. */
    List<Integer> gpusOf(Slot slot) {
        Integer[] gpus = new Integer[slot.width()];
        int count = 0;
        for (Block part = slot.block(); part != null; part = part.rest()) {
            for (long left = part.gpus(); left != 0; left &= left - 1) {
                gpus[count++] = racks[part.rack()].firstGpu() + Long.numberOfTrailingZeros(left);
            }
        }
        if (slot.block().rest() != null) {
            Arrays.sort(gpus);
        }
        return List.of(gpus);
    }
}
