package dev.weft.admission.usage;

import dev.weft.admission.fleet.TestFleet;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

/** Stands in for the {@code hold} table in the simulation, by doing what the one statement of {@link UsageLedger} does to it. */
public final class HoldTable extends JdbcTemplate {
    private final Map<String, Hold> rows = new TreeMap<>();

    /** {@code endedAt} is null while it is open. */
    public record Hold(String queue, double gpus, double cpus, Instant startedAt, Instant endedAt) {}

    public UsageLedger holds() {
        return new UsageLedger(this, new TestFleet(this));
    }

    public Map<String, Hold> rows() {
        return rows;
    }

    /** The fleet finds no host here, so a GPU job pays for its GPUs alone. */
    @Override
    public void query(String sql, RowCallbackHandler rows, Object... values) {}

    @Override
    public int update(String sql, Object... columns) {
        var entered = new Hold(
                (String) columns[2],
                (Double) columns[5],
                (Double) columns[8],
                Instant.parse((String) columns[6]),
                columns[7] == null ? null : Instant.parse((String) columns[7]));
        rows.merge(
                (String) columns[0],
                entered,
                (old, next) -> old.endedAt() != null
                        ? old
                        : new Hold(
                                old.queue(),
                                Math.max(old.gpus(), next.gpus()),
                                Math.max(old.cpus(), next.cpus()),
                                Collections.min(List.of(old.startedAt(), next.startedAt())),
                                next.endedAt()));
        return 1;
    }
}
