package dev.weft.platform.inbox;

import dev.weft.contracts.bus.Message;

/** The right to write a partition's state, until another instance takes it. */
public interface Lease {
    int partition();

    /** Higher than that of everyone who held the partition before. */
    long epoch();

    /**
     * Runs {@code writes} in one transaction with the offsets of the messages being handled.
     *
     * @throws FencedException if the partition has been taken, in which case nothing is written
     */
    void commit(Runnable writes);

    /** Keeps a message that cannot be handled yet, from the next commit on. It is handed over again after a pause. */
    void postpone(Message message);

    /** Whether Kafka has just confirmed that every record up to a moment ago has been handled. */
    boolean caughtUp();
}
