package dev.weft.allocator.store;

import dev.weft.contracts.api.RestorePoint;
import java.util.Optional;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The stack's latest restore, which {@code weft restore} writes. */
@Component
public class RestoreTable {
    private final JdbcTemplate jdbc;

    RestoreTable(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    public Optional<RestorePoint> latest() {
        return jdbc
                .query(
                        "select backup_taken_at, restored_at, confirmed from restore",
                        (row, number) -> new RestorePoint(
                                row.getTimestamp(1).toInstant(),
                                row.getTimestamp(2).toInstant(),
                                row.getBoolean(3)))
                .stream()
                .findFirst();
    }

    public void confirm() {
        jdbc.update("update restore set confirmed = true");
    }
}
