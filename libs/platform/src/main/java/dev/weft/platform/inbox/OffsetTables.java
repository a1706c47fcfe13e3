package dev.weft.platform.inbox;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Keeps the epochs and offsets in the service's schema. */
final class OffsetTables implements OffsetStore {
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;

    OffsetTables(JdbcTemplate jdbc, TransactionTemplate transactions) {
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    /**
     * The epoch is at least the Unix time in seconds. After the database is restored from a backup, it is then still
     * higher than the epochs that hosts have stored.
     */
    @Override
    public long raiseEpoch(int partition) {
        return requireNonNull(jdbc.queryForObject("""
                insert into partition_epoch values (?, extract(epoch from now()))
                on conflict (partition) do update set epoch = greatest(partition_epoch.epoch + 1, excluded.epoch)
                returning epoch""", Long.class, partition));
    }

    @Override
    public Map<String, Long> offsets(int partition) {
        Map<String, Long> offsets = new HashMap<>();
        jdbc.query(
                "select topic, next_offset from consumed where partition = ?",
                row -> {
                    offsets.put(row.getString(1), row.getLong(2));
                },
                partition);
        return offsets;
    }

    @Override
    public void inTransaction(Runnable work) {
        transactions.executeWithoutResult(status -> work.run());
    }

    @Override
    public long lockEpoch(int partition) {
        List<Long> epochs = jdbc.query(
                "select epoch from partition_epoch where partition = ? for share",
                (row, number) -> row.getLong(1),
                partition);
        return epochs.isEmpty() ? 0 : epochs.get(0);
    }

    @Override
    public void saveOffsets(int partition, Map<String, Long> offsets) {
        jdbc.batchUpdate(
                "insert into consumed values (?, ?, ?) on conflict (topic, partition) do update set next_offset = excluded.next_offset",
                offsets.entrySet().stream()
                        .map(offset -> new Object[] {offset.getKey(), partition, offset.getValue()})
                        .toList());
    }
}
