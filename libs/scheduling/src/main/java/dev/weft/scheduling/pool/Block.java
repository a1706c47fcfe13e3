package dev.weft.scheduling.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * The GPUs of one job or reservation, as one part for each host, in rising order of host id. It is stored as JSON. Use
 * {@link GpuSet} for set operations over a whole pool.
 */
public record Block(List<Part> parts) {
    /** The GPUs on one host, which is given by its id, as a bit for each. */
    public record Part(int host, long gpus) {
        public void forEachGpu(IntConsumer action) {
            for (long left = gpus; left != 0; left &= left - 1) {
                action.accept(Long.numberOfTrailingZeros(left));
            }
        }

        public int width() {
            return Long.bitCount(gpus);
        }
    }

    public static final Block NONE = new Block(List.of());

    /** Where a CPU job runs. */
    public static Block noGpusOn(int host) {
        return of(new Part(host, 0));
    }

    public boolean isOn(int host) {
        return parts.stream().anyMatch(part -> part.host() == host);
    }

    public static Block of(Part part) {
        return new Block(List.of(part));
    }

    /** The bits of a host's first {@code count} GPUs. */
    public static long firstGpus(int count) {
        return count == Long.SIZE ? -1L : (1L << count) - 1;
    }

    public int width() {
        int width = 0;
        for (Part part : parts) {
            width += part.width();
        }
        return width;
    }

    /** The first {@code count} of its GPUs. */
    public Block first(int count) {
        List<Part> first = new ArrayList<>();
        int left = count;
        for (Part part : parts) {
            long gpus = part.gpus();
            while (Long.bitCount(gpus) > left) {
                gpus ^= Long.highestOneBit(gpus);
            }
            left -= Long.bitCount(gpus);
            if (gpus != 0) {
                first.add(new Part(part.host(), gpus));
            }
        }
        return new Block(first);
    }

    public boolean overlaps(Part other) {
        for (Part part : parts) {
            if (part.host() == other.host() && (part.gpus() & other.gpus()) != 0) {
                return true;
            }
        }
        return false;
    }

    public boolean overlaps(Block other) {
        return !other.parts.isEmpty() && other.parts.stream().anyMatch(this::overlaps);
    }
}
