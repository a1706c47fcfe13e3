package dev.weft.admission.queues;

import dev.weft.admission.fleet.Fleet;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.PoolView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The stored pools, and their prices over time. */
@Component
class PoolTable {
    private final JdbcTemplate jdbc;
    private final Fleet fleet;

    PoolTable(JdbcTemplate jdbc, Fleet fleet) {
        this.jdbc = jdbc;
        this.fleet = fleet;
    }

    Optional<PoolView> find(String name) {
        return select("name = ?", name).stream().findFirst();
    }

    List<PoolView> after(String name, int limit) {
        return select("name > ? order by name limit ?", name, limit);
    }

    boolean exists(String name) {
        return !jdbc.queryForList("select 1 from pool where name = ?", name).isEmpty();
    }

    void save(String name, PoolSpec pool) {
        jdbc.update("""
                insert into pool values (?, ?, ?) on conflict (name) do update
                set large_job_hosts = excluded.large_job_hosts, contiguous = excluded.contiguous""", name, pool.largeJobHosts(), pool.contiguous());
        jdbc.update(
                """
                with ended as (
                    update price set until = statement_timestamp() where pool = ? and until = 'infinity' returning until)
                insert into price values (?, coalesce((select until from ended), '-infinity'), 'infinity', ?, ?, ?, ?)""",
                name,
                name,
                pool.pricePerGpuHour(),
                pool.spotFactor(),
                pool.pricePerCpuHour(),
                pool.pricePerGibHour());
    }

    void delete(String name) {
        jdbc.update("delete from pool where name = ?", name);
    }

    private List<PoolView> select(String clause, Object... values) {
        return jdbc
                .query(
                        "select name, per_gpu_hour, spot_factor, large_job_hosts, per_cpu_hour::float8, per_gib_hour::float8, contiguous"
                                + " from pool join price on price.pool = name and until = 'infinity' where " + clause,
                        (row, number) -> Map.entry(
                                row.getString(1),
                                new PoolSpec(
                                        row.getDouble(2),
                                        row.getDouble(3),
                                        row.getInt(4),
                                        row.getObject(5, Double.class),
                                        row.getObject(6, Double.class),
                                        row.getBoolean(7))),
                        values)
                .stream()
                .map(pool -> view(pool.getKey(), pool.getValue()))
                .toList();
    }

    private PoolView view(String name, PoolSpec spec) {
        List<Integer> sizes = fleet.sizes(name);
        return new PoolView(
                name,
                spec,
                sizes.size(),
                sizes.stream().mapToInt(Integer::intValue).sum(),
                null);
    }
}
