package dev.weft.optimizer;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Which GPUs are on which host. A set of hosts is a {@link BitSet}. */
final class HostLayout {
    private final int[] first;
    private final int[] hostOfGpu;

    HostLayout(List<Integer> sizes) {
        first = new int[sizes.size() + 1];
        for (int host = 0; host < sizes.size(); host++) {
            first[host + 1] = first[host] + sizes.get(host);
        }
        hostOfGpu = new int[first[sizes.size()]];
        for (int host = 0; host < sizes.size(); host++) {
            Arrays.fill(hostOfGpu, first[host], first[host + 1], host);
        }
    }

    int count() {
        return first.length - 1;
    }

    int gpus() {
        return hostOfGpu.length;
    }

    int size(int host) {
        return first[host + 1] - first[host];
    }

    int firstGpu(int host) {
        return first[host];
    }

    int of(int gpu) {
        return hostOfGpu[gpu];
    }

    BitSet of(List<Integer> gpus) {
        BitSet hosts = new BitSet();
        gpus.forEach(gpu -> hosts.set(of(gpu)));
        return hosts;
    }

    BitSet all() {
        BitSet hosts = new BitSet();
        hosts.set(0, count());
        return hosts;
    }
}
