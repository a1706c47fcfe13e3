package dev.weft.scheduling.fast;

/** Chooses among the blocks that are free for a job. */
interface BlockChooser {
    /** The host group at which the search begins. It wraps around. */
    default int firstGroup(HostGroups groups) {
        return 0;
    }

    /** The bit at which a search for whole hosts begins. It wraps around. */
    default int firstBit() {
        return 0;
    }

    /** The GPUs that the block would leave unused. The group with fewest wins, and zero ends the search. */
    default int spare(HostGroup group, long free, int width) {
        return 0;
    }

    /** A block among {@code free}, the group's GPUs that are free for the job's whole length. They must contain one. */
    long pick(Occupancy occupancy, int group, long free, int width, int start, int end);

    /** The fullest host and its tightest aligned block, which leaves the most room for jobs that have yet to arrive. */
    enum BestFit implements BlockChooser {
        BEST_FIT;

        @Override
        public int spare(HostGroup group, long free, int width) {
            return Long.bitCount(free & fullestHost(group, free, width)) - width;
        }

        @Override
        public long pick(Occupancy occupancy, int group, long free, int width, int start, int end) {
            long host = fullestHost(occupancy.groups().get(group), free, width);
            int first = Long.numberOfTrailingZeros(host);
            return GpuMasks.tightestBlock((free & host) >>> first, width) << first;
        }

        private static long fullestHost(HostGroup group, long free, int width) {
            long fullest = 0;
            long starts = group.blockStarts(free, width);
            while (starts != 0) {
                long host = group.hostOf(Long.numberOfTrailingZeros(starts));
                if (fullest == 0 || Long.bitCount(free & host) < Long.bitCount(free & fullest)) {
                    fullest = host;
                }
                starts &= ~host;
            }
            return fullest;
        }
    }

    /** Prefers GPUs that other work needs just as the job ends, so that longer gaps stay open for longer jobs. */
    enum ShortestGap implements BlockChooser {
        SHORTEST_GAP;

        @Override
        public long pick(Occupancy occupancy, int group, long free, int width, int start, int end) {
            HostGroup hosts = occupancy.groups().get(group);
            long starts = hosts.atEdges(hosts.blockStarts(free, width), width);
            if (end < occupancy.steps()) {
                starts = GpuMasks.prefer(starts, ~GpuMasks.runStarts(occupancy.freeAt(group, end), width));
            }
            return GpuMasks.first(width) << Long.numberOfTrailingZeros(starts);
        }
    }

    /** A random block, usually one that lies at an edge of the free GPUs. */
    record AtRandom(RepeatableRandom random) implements BlockChooser {
        @Override
        public int firstGroup(HostGroups groups) {
            return random.below(groups.count());
        }

        @Override
        public int firstBit() {
            return random.below(Long.SIZE);
        }

        @Override
        public long pick(Occupancy occupancy, int group, long free, int width, int start, int end) {
            HostGroup hosts = occupancy.groups().get(group);
            long starts = hosts.blockStarts(free, width);
            if (random.chance(SearchTuning.AT_EDGE_SHARE)) {
                starts = hosts.atEdges(starts, width);
            }
            for (int skip = random.below(Long.bitCount(starts)); skip > 0; skip--) {
                starts &= starts - 1;
            }
            return GpuMasks.first(width) << Long.numberOfTrailingZeros(starts);
        }
    }
}
