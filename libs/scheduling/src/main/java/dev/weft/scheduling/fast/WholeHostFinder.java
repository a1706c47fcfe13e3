package dev.weft.scheduling.fast;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds hosts that are idle together and whose sizes add up to exactly a job's width. */
final class WholeHostFinder {
    private final Occupancy occupancy;
    private final HostGroups groups;
    private final boolean evenHosts;

    // Scratch space, kept between searches.
    private final long[] idle;
    private final int[] hostsOfSize;
    private int[] lastSize = new int[0];
    private int[] lastSizeUses = new int[0];

    WholeHostFinder(Occupancy occupancy) {
        this.occupancy = occupancy;
        groups = occupancy.groups();
        evenHosts = groups.smallestHost() == groups.largestHost();
        idle = new long[groups.count()];
        hostsOfSize = new int[groups.largestHost() + 1];
    }

    /** Whether the idle hosts of one group can add up to the width. */
    boolean suffice(int group, long free, int width) {
        HostGroup hosts = groups.get(group);
        long idleHosts = hosts.idleHosts(free);
        if (evenHosts) {
            return Long.bitCount(idleHosts) * groups.largestHost() >= width && width % groups.largestHost() == 0;
        }
        long totals = 0; // Bit k is set if some of the hosts have k + 1 GPUs together.
        for (; idleHosts != 0; idleHosts &= idleHosts - 1) {
            int size = Long.bitCount(hosts.hostOf(Long.numberOfTrailingZeros(idleHosts)));
            totals |= ((totals << 1) | 1) << (size - 1);
        }
        return width <= Long.SIZE && ((totals >>> (width - 1)) & 1) != 0;
    }

    /**
     * Searches from {@code firstGroup} and {@code firstBit}, wrapping around, and stops once it has enough idle hosts.
     * Null if no set of them adds up to the width.
     */
    @Nullable
    GroupBlock find(int width, int start, int end, int firstGroup, int firstBit) {
        Arrays.fill(hostsOfSize, 0);
        int gpus = 0;
        int nextTry = width;
        for (int seen = 1; seen <= groups.count(); seen++) {
            int group = (firstGroup + seen - 1) % groups.count();
            idle[group] = groups.get(group).idleHosts(occupancy.freeThroughout(group, start, end));
            for (long left = idle[group]; left != 0; left &= left - 1) {
                int size = Long.bitCount(groups.get(group).hostOf(Long.numberOfTrailingZeros(left)));
                hostsOfSize[size]++;
                gpus += size;
            }
            if (gpus >= (seen == groups.count() ? width : nextTry)) {
                if (chooseSizes(width)) {
                    return gather(firstGroup, seen, firstBit);
                }
                nextTry = 2 * gpus;
            }
        }
        return null;
    }

    /** A subset sum, the largest hosts first. On success, {@link #hostsOfSize} holds how many of each to take. */
    private boolean chooseSizes(int width) {
        if (evenHosts) {
            hostsOfSize[groups.largestHost()] = width / groups.largestHost();
            return width % groups.largestHost() == 0;
        }
        if (lastSize.length <= width) {
            lastSize = new int[width + 1];
            lastSizeUses = new int[width + 1];
        }
        Arrays.fill(lastSize, 0, width + 1, 0);
        for (int size = groups.largestHost(); size > 0 && lastSize[width] == 0; size--) {
            for (int sum = size; hostsOfSize[size] > 0 && sum <= width; sum++) {
                int rest = sum - size;
                int uses = lastSize[rest] == size ? lastSizeUses[rest] + 1 : 1;
                if (lastSize[sum] == 0 && (rest == 0 || lastSize[rest] != 0) && uses <= hostsOfSize[size]) {
                    lastSize[sum] = size;
                    lastSizeUses[sum] = uses;
                }
            }
        }
        if (lastSize[width] == 0) {
            return false;
        }
        Arrays.fill(hostsOfSize, 0);
        for (int left = width; left > 0; left -= lastSize[left]) {
            hostsOfSize[lastSize[left]]++;
        }
        return true;
    }

    private @Nullable GroupBlock gather(int firstGroup, int groupCount, int firstBit) {
        GroupBlock block = null;
        for (int i = 0; i < groupCount; i++) {
            int group = (firstGroup + i) % groups.count();
            long gpus = 0;
            long left = idle[group];
            while (left != 0) {
                long host = groups.get(group).hostOf(GpuMasks.nextBitWrapping(left, firstBit));
                left &= ~host;
                if (hostsOfSize[Long.bitCount(host)] > 0) {
                    hostsOfSize[Long.bitCount(host)]--;
                    gpus |= host;
                }
            }
            block = gpus == 0 ? block : new GroupBlock(group, gpus, block);
        }
        return block;
    }
}
