package dev.weft.platform.inbox;

import java.util.Map;

/** Stores a service's epoch and offsets for each partition, in the same database as its state. */
public interface OffsetStore {
    /** Returns the new epoch, which is higher than any before it. */
    long raiseEpoch(int partition);

    /** The next offset to read, by topic name. A topic that was never read is absent. */
    Map<String, Long> offsets(int partition);

    /** Stores all that {@code work} writes, or nothing if it throws. */
    void inTransaction(Runnable work);

    /** The epoch, or 0 if there is none. It cannot be raised until the transaction ends. */
    long lockEpoch(int partition);

    void saveOffsets(int partition, Map<String, Long> offsets);
}
