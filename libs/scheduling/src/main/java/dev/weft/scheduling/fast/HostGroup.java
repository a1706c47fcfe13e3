package dev.weft.scheduling.fast;

/**
 * Consecutive hosts whose GPUs fit one 64-bit mask, so that a few shifts search them all at once. It says nothing of
 * where the hosts stand.
 *
 * @param firstGpu the pool-wide number of the GPU at bit 0
 * @param hostFirsts a bit at each host's first GPU
 * @param hostLasts a bit at each host's last GPU
 */
record HostGroup(int firstGpu, long hostFirsts, long hostLasts) {
    long gpus() {
        return -1L >>> Long.numberOfLeadingZeros(hostLasts);
    }

    /** The GPUs at which {@code width} free ones in a row begin, all on one host. */
    long blockStarts(long free, int width) {
        return width == 1 ? free : GpuMasks.runStarts(free & (free >>> 1) & ~hostLasts, width - 1);
    }

    /**
     * A bit at the last GPU of each wholly free host. Adding 1 at a host's first GPU carries that far only if every GPU
     * on the way is free.
     */
    long idleHosts(long free) {
        return ((free & ~hostLasts) + hostFirsts) & free & hostLasts;
    }

    int gpusOnIdleHosts(long free) {
        int gpus = 0;
        for (long left = idleHosts(free); left != 0; left &= left - 1) {
            gpus += Long.bitCount(hostOf(Long.numberOfTrailingZeros(left)));
        }
        return gpus;
    }

    /** The GPUs of the host that has the GPU at {@code bit}. */
    long hostOf(int bit) {
        long lastsAbove = hostLasts & (-1L << bit);
        long upToLast = lastsAbove ^ (lastsAbove - 1);
        return upToLast & -Long.highestOneBit(hostFirsts & upToLast);
    }

    /** Of the blocks that begin at {@code starts}, those that touch a GPU that is not free, or an end of their host. */
    long atEdges(long starts, int width) {
        long edges = ~GpuMasks.inner(starts);
        return starts & (width == 1 ? edges | hostFirsts | hostLasts : edges);
    }
}
