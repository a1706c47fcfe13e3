package dev.weft.platform.inbox;

import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Keeps an instance that has lost a partition from writing. Each new holder raises the partition's epoch, and a commit
 * succeeds only under the latest epoch. The consumed offsets are saved in the same transaction.
 */
public final class Fence {
    private final OffsetStore positions;

    public Fence(JdbcTemplate jdbc, TransactionTemplate transactions) {
        this(new OffsetTables(jdbc, transactions));
    }

    Fence(OffsetStore positions) {
        this.positions = positions;
    }

    /** Raises the partition's epoch and returns it. */
    public long take(int partition) {
        return positions.raiseEpoch(partition);
    }

    /** The next offset to read, by topic name. A topic that was never read is absent. */
    public Map<String, Long> offsets(int partition) {
        return positions.offsets(partition);
    }

    public void commit(int partition, long epoch, Map<String, Long> offsets, Runnable writes) {
        positions.inTransaction(() -> {
            if (!isLatest(partition, epoch)) {
                throw new FencedException(partition, epoch);
            }
            writes.run();
            positions.saveOffsets(partition, offsets);
        });
    }

    /** The lock makes a takeover wait for this transaction, so the successor loads all that it wrote. */
    private boolean isLatest(int partition, long epoch) {
        return positions.lockEpoch(partition) == epoch;
    }
}
