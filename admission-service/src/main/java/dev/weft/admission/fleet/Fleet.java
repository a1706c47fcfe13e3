package dev.weft.admission.fleet;

import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.ApiException;
import dev.weft.scheduling.pool.Resources;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The hosts that the allocator has registered, up or down. */
@RestController
public class Fleet {
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    Fleet(JdbcTemplate jdbc, Outbox outbox) {
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /** Only admission knows the hosts of all pools, so it is admission that tells a pool when one has moved to another. */
    public void record(HostRegistered host) {
        Optional<HostRegistered> known = find(host.host());
        if (known.isPresent() && !known.get().pool().equals(host.pool())) {
            outbox.add(List.of(HostOrder.of(known.get().pool(), host.host(), HostOrder.Action.LEAVE)));
        } else if (known.isPresent() && host.version().isBefore(known.get().version())) {
            return;
        }
        HostCapacity capacity = host.capacity();
        jdbc.update(
                """
                insert into host (name, pool, gpus, url, epoch, version, cpus, memory_bytes, first_spare_port)
                values (?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict (name) do update
                set pool = excluded.pool, gpus = excluded.gpus, url = excluded.url, epoch = excluded.epoch, version = excluded.version,
                    cpus = excluded.cpus, memory_bytes = excluded.memory_bytes, first_spare_port = excluded.first_spare_port""",
                host.host(),
                host.pool(),
                host.gpus(),
                host.url(),
                host.version().epoch(),
                host.version().version(),
                capacity == null ? null : capacity.cpus(),
                capacity == null ? null : capacity.memoryBytes(),
                capacity == null ? null : capacity.firstSparePort());
    }

    public void record(HostUnregistered host) {
        jdbc.update("delete from host where name = ? and pool = ?", host.host(), host.pool());
    }

    String poolOf(String host) {
        return find(host)
                .map(HostRegistered::pool)
                .orElseThrow(() -> new ApiException(HttpStatus.NOT_FOUND, "no_such_host", "there is no host " + host));
    }

    /** Each host's GPU count. */
    public List<Integer> sizes(String pool) {
        return hosts(pool).stream().map(HostSize::gpus).toList();
    }

    public List<HostSize> hosts(String pool) {
        return sizesWhere("pool = ?", pool);
    }

    public Optional<HostSize> sizeOf(String host) {
        return sizesWhere("name = ?", host).stream().findFirst();
    }

    private List<HostSize> sizesWhere(String clause, String value) {
        // Every submission asks, so a large pool is sent as a few counts.
        List<HostSize> sizes = new ArrayList<>();
        jdbc.query(
                "select gpus, cpus, memory_bytes, count(*) from host where " + clause + " group by 1, 2, 3",
                row -> {
                    Resources resources = row.getObject(2) == null
                            ? Resources.UNLIMITED
                            : new Resources(row.getInt(2), row.getLong(3));
                    sizes.addAll(Collections.nCopies(row.getInt(4), new HostSize(row.getInt(1), resources)));
                },
                value);
        return sizes;
    }

    /** How many GPUs the hosts have between them. */
    public int gpusOn(List<String> names) {
        return select("where name = any (?)", (Object) names.toArray(String[]::new)).stream()
                .mapToInt(HostRegistered::gpus)
                .sum();
    }

    /** Where the host's executor serves logs. */
    public Optional<String> url(String host) {
        return find(host).map(HostRegistered::url);
    }

    /** {@code weft up} reads this to know that submissions are judged against its hosts. */
    @GetMapping("/internal/fleet")
    List<HostRegistered> all() {
        return select("");
    }

    private Optional<HostRegistered> find(String name) {
        return select("where name = ?", name).stream().findFirst();
    }

    private List<HostRegistered> select(String clause, Object... values) {
        return jdbc.query(
                "select name, pool, gpus, url, epoch, version, cpus, memory_bytes, first_spare_port from host "
                        + clause,
                (row, number) -> new HostRegistered(
                        row.getString(1),
                        row.getString(2),
                        row.getInt(3),
                        null,
                        row.getString(4),
                        new SetVersion(row.getLong(5), row.getLong(6)),
                        row.getObject(7) == null
                                ? null
                                : new HostCapacity(row.getInt(7), row.getLong(8), row.getInt(9))),
                values);
    }
}
