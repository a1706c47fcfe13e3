package dev.weft.optimizer;

import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How finely a model tells GPUs apart. Within a zone (the pool, a host or one GPU) it only counts them. A coarser model
 * is thus a relaxation: every legal plan is one of its solutions, and its optimum is an upper bound.
 */
enum Granularity {
    POOL,
    HOST,
    /** The exact model, whose solutions are legal plans. */
    GPU;

    /** Consecutive GPUs that a model treats as alike. */
    record Zone(int firstGpu, int size) {
        int countAmong(List<Integer> gpus) {
            return (int) gpus.stream()
                    .filter(gpu -> firstGpu <= gpu && gpu < firstGpu + size)
                    .count();
        }
    }

    /** The zones that a block of consecutive GPUs on one host lies in. */
    List<Zone> zonesUnder(HostLayout hosts, int firstGpu, int width) {
        int host = hosts.of(firstGpu);
        return switch (this) {
            case POOL -> List.of(new Zone(0, hosts.gpus()));
            case HOST -> List.of(new Zone(hosts.firstGpu(host), hosts.size(host)));
            case GPU ->
                IntStream.range(firstGpu, firstGpu + width)
                        .mapToObj(gpu -> new Zone(gpu, 1))
                        .toList();
        };
    }

    List<Zone> zonesOn(HostLayout hosts, BitSet some) {
        return some.stream()
                .boxed()
                .flatMap(host -> zonesUnder(hosts, hosts.firstGpu(host), hosts.size(host)).stream())
                .distinct()
                .toList();
    }
}
