package dev.weft.admission.usage;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.jdbc.core.JdbcTemplate;

/** Stands in for the {@code hold} table in the simulation, by doing what the one statement of {@link UsageLedger} does to it. */
public final class HoldTable extends JdbcTemplate {
    private final Map<String, Hold> rows = new TreeMap<>();

    /** {@code endedAt} is null while it is open. */
    public record Hold(String queue, int gpus, Instant startedAt, Instant endedAt) {}

    /** Without a fleet, which only exclusive jobs need. */
    public UsageLedger holds() {
        return new UsageLedger(this, null);
    }

    public Map<String, Hold> rows() {
        return rows;
    }

    @Override
    public int update(String sql, Object... columns) {
        var entered = new Hold(
                (String) columns[2],
                (Integer) columns[5],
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
                                Collections.min(List.of(old.startedAt(), next.startedAt())),
                                next.endedAt()));
        return 1;
    }
}
