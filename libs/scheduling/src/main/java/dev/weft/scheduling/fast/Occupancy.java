package dev.weft.scheduling.fast;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Which GPUs are free: a mask for each host group and step. */
final class Occupancy {
    /**
     * A hold that begins past the horizon. One that begins earlier and reaches past it needs no record, since it also
     * covers the last step.
     */
    private record LateHold(int from, int group, long gpus) {}

    private final HostGroups groups;
    private final int steps;
    /** Indexed by group and then by step, because a search scans one group's steps in a row. */
    private final long[] free;

    private final List<LateHold> lateHolds;

    Occupancy(HostGroups groups, int steps) {
        this(groups, steps, new long[groups.count() * steps], new ArrayList<>());
        for (int group = 0; group < groups.count(); group++) {
            Arrays.fill(
                    free, group * steps, (group + 1) * steps, groups.get(group).gpus());
        }
    }

    private Occupancy(HostGroups groups, int steps, long[] free, List<LateHold> lateHolds) {
        this.groups = groups;
        this.steps = steps;
        this.free = free;
        this.lateHolds = lateHolds;
    }

    Occupancy copy() {
        return new Occupancy(groups, steps, free.clone(), new ArrayList<>(lateHolds));
    }

    /** {@code other} must have the same holds. */
    void setTo(Occupancy other) {
        System.arraycopy(other.free, 0, free, 0, free.length);
    }

    HostGroups groups() {
        return groups;
    }

    int steps() {
        return steps;
    }

    /** Takes GPUs permanently, whether or not they are free. */
    void reserve(List<Integer> gpus, int start, int end) {
        GroupBlock block = end <= Math.max(0, start) ? null : groups.blockOf(gpus);
        if (block != null && start < steps) {
            take(block, Math.max(0, start), end);
            return;
        }
        for (GroupBlock part = block; part != null; part = part.rest()) {
            lateHolds.add(new LateHold(start, part.group(), part.gpus()));
        }
    }

    void take(GroupBlock block, int start, int end) {
        for (GroupBlock part = block; part != null; part = part.rest()) {
            int row = part.group() * steps;
            for (int step = Math.min(end, steps) - 1; step >= start; step--) {
                free[row + step] &= ~part.gpus();
            }
        }
    }

    void release(GroupBlock block, int start, int end) {
        for (GroupBlock part = block; part != null; part = part.rest()) {
            int row = part.group() * steps;
            for (int step = Math.min(end, steps) - 1; step >= start; step--) {
                free[row + step] |= part.gpus();
            }
        }
    }

    void flip(int group, int step, long gpus) {
        free[group * steps + step] ^= gpus;
    }

    long freeAt(int group, int step) {
        return free[group * steps + step];
    }

    /** The GPUs that no hold needs between the horizon and {@code end}. */
    long freePastHorizon(int group, int end) {
        long gpus = -1L;
        for (int i = 0; i < lateHolds.size(); i++) {
            LateHold hold = lateHolds.get(i);
            gpus &= hold.group == group && hold.from < end ? ~hold.gpus : -1L;
        }
        return gpus;
    }

    long freeThroughout(int group, int start, int end) {
        long gpus = freePastHorizon(group, end);
        for (int step = Math.min(end, steps) - 1; step >= start && gpus != 0; step--) {
            gpus &= freeAt(group, step);
        }
        return gpus;
    }

    int countFreeAt(int step) {
        int count = 0;
        for (int group = 0; group < groups.count(); group++) {
            count += Long.bitCount(freeAt(group, step));
        }
        return count;
    }
}
