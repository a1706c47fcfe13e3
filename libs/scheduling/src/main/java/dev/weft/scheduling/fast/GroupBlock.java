package dev.weft.scheduling.fast;

import org.jspecify.annotations.Nullable;

/**
 * A job's GPUs, as a mask of one {@link HostGroup}.
 *
 * @param rest the part in other groups, which only a job on several whole hosts can have
 */
record GroupBlock(int group, long gpus, @Nullable GroupBlock rest) {
    boolean intersects(GroupBlock other) {
        for (GroupBlock mine = this; mine != null; mine = mine.rest) {
            for (GroupBlock theirs = other; theirs != null; theirs = theirs.rest) {
                if (mine.group == theirs.group && (mine.gpus & theirs.gpus) != 0) {
                    return true;
                }
            }
        }
        return false;
    }
}
