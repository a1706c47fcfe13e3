package dev.weft.scheduling.fifo;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the first block among free GPUs, regardless of the fragmentation that it causes. */
final class FirstFit {
    private final List<Integer> sizes;
    private final int[] firstGpu;
    private final int[] hostOf;
    private final int largestHost;

    FirstFit(List<Integer> sizes) {
        this.sizes = sizes;
        firstGpu = new int[sizes.size() + 1];
        for (int host = 0; host < sizes.size(); host++) {
            firstGpu[host + 1] = firstGpu[host] + sizes.get(host);
        }
        hostOf = new int[firstGpu[sizes.size()]];
        for (int host = 0; host < sizes.size(); host++) {
            Arrays.fill(hostOf, firstGpu[host], firstGpu[host + 1], host);
        }
        largestHost = sizes.isEmpty() ? 0 : Collections.max(sizes);
    }

    /** A block of the widest width that fits. {@code widths} must be in rising order. */
    Optional<List<Integer>> widest(BitSet free, int[] widths) {
        for (int i = widths.length - 1; i >= 0; i--) {
            int width = widths[i];
            if (width <= free.cardinality()) {
                Optional<List<Integer>> block = onOneHost(free, width).or(() -> onWholeHosts(free, width));
                if (block.isPresent()) {
                    return block;
                }
            }
        }
        return Optional.empty();
    }

    private Optional<List<Integer>> onOneHost(BitSet free, int width) {
        int first = width > largestHost ? -1 : free.nextSetBit(0);
        while (first >= 0) {
            int end = Math.min(free.nextClearBit(first), firstGpu[hostOf[first] + 1]);
            if (end - first >= width) {
                Integer[] block = new Integer[width];
                for (int i = 0; i < width; i++) {
                    block[i] = first + i;
                }
                return Optional.of(List.of(block));
            }
            first = free.nextSetBit(end);
        }
        return Optional.empty();
    }

    /** A subset sum over the idle hosts, which keeps the first way found to reach each total. */
    private Optional<List<Integer>> onWholeHosts(BitSet free, int width) {
        BitSet reached = new BitSet();
        reached.set(0);
        int[] lastHost = new int[width + 1];
        for (int gpu = free.nextSetBit(0);
                gpu >= 0 && !reached.get(width);
                gpu = free.nextSetBit(firstGpu[hostOf[gpu] + 1])) {
            int host = hostOf[gpu];
            int size = sizes.get(host);
            if (size > width || free.nextClearBit(firstGpu[host]) < firstGpu[host + 1]) {
                continue;
            }
            for (int sum = reached.previousSetBit(width - size); sum >= 0; sum = reached.previousSetBit(sum - 1)) {
                if (!reached.get(sum + size)) {
                    reached.set(sum + size);
                    lastHost[sum + size] = host;
                }
            }
        }
        if (!reached.get(width)) {
            return Optional.empty();
        }
        List<Integer> gpus = new ArrayList<>();
        for (int left = width; left > 0; left -= sizes.get(lastHost[left])) {
            IntStream.range(firstGpu[lastHost[left]], firstGpu[lastHost[left] + 1])
                    .forEach(gpus::add);
        }
        Collections.sort(gpus);
        return Optional.of(List.copyOf(gpus));
    }
}
