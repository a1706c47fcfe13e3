package dev.weft.scheduling.fast;

import java.util.List;

/** Sets of GPUs as the bits of a long, so that finding a block takes a few shifts. */
final class GpuMasks {
    /** At index k, the GPUs whose number is a multiple of 2^k. */
    private static final long[] CELL_STARTS = {
        -1L, 0x5555555555555555L, 0x1111111111111111L, 0x0101010101010101L, 0x0001000100010001L, 0x0000000100000001L, 1L
    };

    private GpuMasks() {}

    /** The first {@code count} GPUs, for a count from 1 to 64. */
    static long first(int count) {
        return -1L >>> (Long.SIZE - count);
    }

    static long of(List<Integer> bits) {
        long mask = 0;
        for (int bit : bits) {
            mask |= 1L << bit;
        }
        return mask;
    }

    static List<Integer> bits(long mask) {
        Integer[] bits = new Integer[Long.bitCount(mask)];
        int count = 0;
        for (long left = mask; left != 0; left &= left - 1) {
            bits[count++] = Long.numberOfTrailingZeros(left);
        }
        return List.of(bits);
    }

    /** The positions both of whose neighbours are in the mask. */
    static long inner(long mask) {
        return (mask << 1) & (mask >>> 1);
    }

    /** {@code wanted} among {@code options}, or all the options if none is wanted. */
    static long prefer(long options, long wanted) {
        return (options & wanted) != 0 ? options & wanted : options;
    }

    /** The first set bit of {@code mask} at or after {@code bit}, wrapping around to bit 0. */
    static int nextBitWrapping(long mask, int bit) {
        return (bit + Long.numberOfTrailingZeros(Long.rotateRight(mask, bit))) % Long.SIZE;
    }

    /**
     * A block of {@code width} among one host's {@code free} GPUs, which must contain one. As in a buddy allocator, it
     * is aligned if possible, and lies in the smallest free power-of-two cell, so that larger cells stay whole.
     */
    static long tightestBlock(long free, int width) {
        long starts = runStarts(free, width);
        int level = Integer.SIZE - Integer.numberOfLeadingZeros(width - 1);
        long aligned = starts & CELL_STARTS[level];
        long choice = aligned == 0 ? starts : aligned;
        for (level++; aligned != 0 && level < CELL_STARTS.length; level++) {
            int cell = 1 << level;
            long inFreeCells = (runStarts(free, cell) & CELL_STARTS[level]) * first(cell);
            if ((aligned & ~inFreeCells) != 0) {
                choice = aligned & ~inFreeCells;
                break;
            }
        }
        return first(width) << Long.numberOfTrailingZeros(choice);
    }

    /** The GPUs at which {@code width} free ones in a row begin. */
    static long runStarts(long free, int width) {
        long starts = free;
        int covered = 1;
        while (covered < width) {
            int shift = Math.min(covered, width - covered);
            starts &= starts >>> shift;
            covered += shift;
        }
        return starts;
    }
}
