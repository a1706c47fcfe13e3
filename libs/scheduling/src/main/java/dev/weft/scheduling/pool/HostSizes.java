package dev.weft.scheduling.pool;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The GPU counts of a pool's hosts by their ids, and the widths that they allow. */
public final class HostSizes {
    private final int[] sizes;
    private final int[] firstGpus;
    private final int total;
    private final int largest;
    /** The counts that some set of whole hosts adds up to. */
    private final BigInteger wholeCounts;

    private final boolean contiguous;

    public HostSizes(int[] sizes) {
        this(sizes, true);
    }

    HostSizes(int[] sizes, boolean contiguous) {
        this.contiguous = contiguous;
        this.sizes = sizes.clone();
        firstGpus = new int[sizes.length];
        var counts = BigInteger.ONE;
        int sum = 0;
        for (int host = 0; host < sizes.length; host++) {
            firstGpus[host] = sum;
            sum += sizes[host];
            counts = counts.or(counts.shiftLeft(sizes[host]));
        }
        total = sum;
        largest = IntStream.of(sizes).max().orElse(0);
        wholeCounts = counts;
    }

    /** Whether the GPUs of a block within one host must be consecutive. */
    public boolean contiguous() {
        return contiguous;
    }

    public int hosts() {
        return sizes.length;
    }

    public int of(int host) {
        return sizes[host];
    }

    public int total() {
        return total;
    }

    public int largest() {
        return largest;
    }

    /** Whether an empty pool has a block of this width: within one host, or whole hosts. */
    public boolean canHold(int width) {
        return width <= largest || wholeCounts.testBit(width);
    }

    /** The block's GPUs, numbered from 0 across the hosts. */
    public List<Integer> numbers(Block block) {
        List<Integer> numbers = new ArrayList<>(block.width());
        for (Block.Part part : block.parts()) {
            part.forEachGpu(gpu -> numbers.add(firstGpus[part.host()] + gpu));
        }
        return numbers;
    }

    /** The inverse of {@link #numbers}. The numbers must be in rising order. */
    public Block block(List<Integer> numbers) {
        List<Block.Part> parts = new ArrayList<>();
        int host = 0;
        for (int number : numbers) {
            while (number >= firstGpus[host] + sizes[host]) {
                host++;
            }
            boolean same = !parts.isEmpty() && parts.get(parts.size() - 1).host() == host;
            parts.add(new Block.Part(
                    host, (same ? parts.remove(parts.size() - 1).gpus() : 0) | (1L << (number - firstGpus[host]))));
        }
        return new Block(parts);
    }
}
