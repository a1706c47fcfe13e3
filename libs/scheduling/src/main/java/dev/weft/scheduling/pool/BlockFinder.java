package dev.weft.scheduling.pool;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Finds a block of one width among given GPUs. A job that one of the pool's hosts could hold is never split. A wider
 * job takes whole hosts, and so does an exclusive one. Where the pool lets GPUs lie apart, consecutive ones are still preferred.
 *
 * @param required whole hosts that the block must include. If there are any, only a block of several hosts is found
 */
public record BlockFinder(HostSizes sizes, int width, boolean exclusive, Block required) {
    public BlockFinder(HostSizes sizes, int width, boolean exclusive) {
        this(sizes, width, exclusive, Block.NONE);
    }

    public boolean fits(GpuSet gpus) {
        return fullest(gpus, host -> 0).isPresent();
    }

    /** A block on the fullest host that has one. Among equally full hosts, the lowest {@code mismatch} wins. */
    public Optional<Block> fullest(GpuSet gpus, IntToDoubleFunction mismatch) {
        if (width > sizes.largest() || !required.parts().isEmpty()) {
            return gpus.count() < width
                    ? Optional.empty()
                    : cheapest(gpus, part -> mismatch.applyAsDouble(part.host()));
        }
        int fewest = Integer.MAX_VALUE;
        List<Integer> fullest = new ArrayList<>();
        for (int host = 0; host < sizes.hosts(); host++) {
            int count = Long.bitCount(gpus.mask(host));
            if (count >= width && count <= fewest && blockStarts(host, gpus) != 0) {
                if (count < fewest) {
                    fullest.clear();
                }
                fewest = count;
                fullest.add(host);
            }
        }
        int best = -1;
        double least = Double.POSITIVE_INFINITY;
        for (int host : fullest) {
            double score = fullest.size() == 1 ? 0 : mismatch.applyAsDouble(host);
            best = score < least ? host : best;
            least = Math.min(least, score);
        }
        return best < 0
                ? scattered(gpus, part -> 0, part -> Long.bitCount(gpus.mask(part.host())))
                : Optional.of(Block.of(window(best, bestStart(blockStarts(best, gpus)))));
    }

    /** Whether {@code gpus} have a block only because the pool lets its GPUs lie apart. */
    public boolean fitsOnlyScattered(GpuSet gpus) {
        return !sizes.contiguous()
                && width <= sizes.largest()
                && IntStream.range(0, sizes.hosts()).allMatch(host -> blockStarts(host, gpus) == 0)
                && fits(gpus);
    }

    /**
     * Where the pool allows it, any GPUs of one host. Each host offers its cheapest GPUs by {@code ofGpu}, and the
     * cheapest offer by {@code ofOffer} wins.
     */
    private Optional<Block> scattered(
            GpuSet gpus, ToDoubleFunction<Block.Part> ofGpu, ToDoubleFunction<Block.Part> ofOffer) {
        if (sizes.contiguous() || exclusive) {
            return Optional.empty();
        }
        Block.Part best = null;
        double least = Double.POSITIVE_INFINITY;
        for (int host = 0; host < sizes.hosts(); host++) {
            if (Long.bitCount(gpus.mask(host)) >= width) {
                Block.Part offer = cheapestGpus(new Block.Part(host, gpus.mask(host)), ofGpu);
                double price = ofOffer.applyAsDouble(offer);
                best = price < least ? offer : best;
                least = Math.min(least, price);
            }
        }
        return Optional.ofNullable(best).map(Block::of);
    }

    private Block.Part cheapestGpus(Block.Part among, ToDoubleFunction<Block.Part> cost) {
        double[] costs = new double[Long.SIZE];
        List<Integer> gpus = new ArrayList<>();
        among.forEachGpu(gpu -> {
            costs[gpu] = cost.applyAsDouble(new Block.Part(among.host(), 1L << gpu));
            gpus.add(gpu);
        });
        gpus.sort(Comparator.comparingDouble(gpu -> costs[gpu]));
        return new Block.Part(
                among.host(),
                gpus.stream().limit(width).mapToLong(gpu -> 1L << gpu).sum());
    }

    /** The block that costs least; an infinite cost rules GPUs out. Among equal costs, an aligned block wins. */
    public Optional<Block> cheapest(GpuSet gpus, ToDoubleFunction<Block.Part> cost) {
        if (!required.parts().isEmpty()) {
            return aroundRequired(gpus, cost);
        } else if (width > sizes.largest()) {
            return wholeHosts(gpus, cost);
        }
        Block.Part best = null;
        double least = Double.POSITIVE_INFINITY;
        boolean aligned = true;
        for (int host = 0; host < sizes.hosts(); host++) {
            for (long left = blockStarts(host, gpus); left != 0; left &= left - 1) {
                int start = Long.numberOfTrailingZeros(left);
                double price = cost.applyAsDouble(window(host, start));
                if (price < least || (price == least && !aligned && start % width == 0)) {
                    best = window(host, start);
                    least = price;
                    aligned = start % width == 0;
                }
            }
        }
        Optional<Block> apart = scattered(gpus, cost, cost);
        return apart.isPresent() && cost.applyAsDouble(apart.get().parts().get(0)) < least
                ? apart
                : Optional.ofNullable(best).map(Block::of);
    }

    private Optional<Block> aroundRequired(GpuSet gpus, ToDoubleFunction<Block.Part> cost) {
        int rest = width - required.width();
        if (width <= sizes.largest()
                || rest < 0
                || !gpus.contains(required)
                || required.parts().stream().anyMatch(part -> cost.applyAsDouble(part) == Double.POSITIVE_INFINITY)) {
            return Optional.empty();
        }
        return rest == 0
                ? Optional.of(required)
                : new BlockFinder(sizes, rest, exclusive)
                        .wholeHosts(gpus.copy().remove(required), cost)
                        .map(others ->
                                new GpuSet(sizes).add(required).add(others).toBlock());
    }

    /** A bit for each GPU of the host at which a block could begin. */
    private long blockStarts(int host, GpuSet among) {
        long gpus = among.mask(host);
        if (exclusive) {
            return sizes.of(host) >= width && Long.bitCount(gpus) == sizes.of(host) ? 1 : 0;
        }
        long blockStarts = gpus;
        for (int length = 1; length < width && blockStarts != 0; length++) {
            blockStarts &= gpus >>> length;
        }
        return blockStarts;
    }

    private int bestStart(long blockStarts) {
        for (long left = blockStarts; left != 0; left &= left - 1) {
            if (Long.numberOfTrailingZeros(left) % width == 0) {
                return Long.numberOfTrailingZeros(left);
            }
        }
        return Long.numberOfTrailingZeros(blockStarts);
    }

    private Block.Part window(int host, int start) {
        return new Block.Part(host, Block.firstGpus(exclusive ? sizes.of(host) : width) << start);
    }

    /** Hosts that add up to exactly the width: the cheapest first, then the largest. With uneven hosts that is a subset sum. */
    private Optional<Block> wholeHosts(GpuSet gpus, ToDoubleFunction<Block.Part> cost) {
        List<Integer> whole = new ArrayList<>();
        double[] costs = new double[sizes.hosts()];
        for (int host = 0; host < costs.length; host++) {
            if (sizes.of(host) > 0 && Long.bitCount(gpus.mask(host)) == sizes.of(host)) {
                costs[host] = cost.applyAsDouble(new Block.Part(host, gpus.mask(host)));
                if (costs[host] < Double.POSITIVE_INFINITY) {
                    whole.add(host);
                }
            }
        }
        whole.sort(Comparator.<Integer>comparingDouble(host -> costs[host]).thenComparingInt(host -> -sizes.of(host)));
        // For each count, the host that first completed it. Following these back never meets a host twice.
        Integer[] completedBy = new Integer[Math.min(width, sizes.total() + 1) + 1];
        int last = completedBy.length - 1;
        for (int i = 0; i < whole.size() && completedBy[last] == null; i++) {
            int size = sizes.of(whole.get(i));
            for (int count = last; count >= size; count--) {
                if (completedBy[count] == null && (count == size || completedBy[count - size] != null)) {
                    completedBy[count] = whole.get(i);
                }
            }
        }
        if (completedBy[last] == null) {
            return Optional.empty();
        }
        var chosen = new GpuSet(sizes);
        for (int count = width; count > 0; count -= sizes.of(completedBy[count])) {
            chosen.add(new Block.Part(completedBy[count], gpus.mask(completedBy[count])));
        }
        return Optional.of(chosen.toBlock());
    }
}
