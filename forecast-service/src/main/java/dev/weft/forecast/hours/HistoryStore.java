package dev.weft.forecast.hours;

import dev.weft.forecasting.hours.RunHistories;
import dev.weft.forecasting.hours.RunHistory;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Caches one pool's histories for one transaction, so that each is read and written at most once. Pools learn
 * separately: their GPUs differ in speed, and each history then has one writer, the owner of the pool's partition.
 */
final class HistoryStore implements RunHistories {
    /** The limit over all pools. Each job name adds several groups, and some users never repeat a name. */
    private static final int MAX_GROUPS = 50_000;

    private final JdbcTemplate jdbc;
    private final String pool;
    private final Map<String, RunHistory> known = new HashMap<>();
    private final Set<String> changed = new TreeSet<>();

    HistoryStore(JdbcTemplate jdbc, String pool) {
        this.jdbc = jdbc;
        this.pool = pool;
    }

    /** Drops the groups that have gone longest without a run. */
    static void prune(JdbcTemplate jdbc) {
        jdbc.update("""
                delete from history where (pool, key) in
                    (select pool, key from history order by learned_at desc offset ?)""", MAX_GROUPS);
    }

    @Override
    public RunHistory get(String group) {
        return known.computeIfAbsent(group, this::read);
    }

    private RunHistory read(String group) {
        return jdbc
                .query(
                        "select runs from history where pool = ? and key = ?",
                        (row, number) -> (Double[]) row.getArray(1).getArray(),
                        pool,
                        group)
                .stream()
                .map(runs -> RunHistory.fromNumbers(
                        Stream.of(runs).mapToDouble(Double::doubleValue).toArray()))
                .findFirst()
                .orElse(RunHistory.EMPTY);
    }

    @Override
    public void put(String group, RunHistory history) {
        known.put(group, history);
        changed.add(group);
    }

    void save() {
        jdbc.batchUpdate(
                """
                insert into history (pool, key, runs) values (?, ?, ?)
                on conflict (pool, key) do update set runs = excluded.runs, learned_at = now()""",
                changed.stream()
                        .map(group -> new Object[] {pool, group, get(group).toNumbers()})
                        .toList());
    }
}
