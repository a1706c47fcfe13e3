package dev.weft.gateway.audit;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.json.Json;
import java.sql.Timestamp;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The audit record in the gateway's schema. */
@Component
class AuditTable implements AuditStore {
    private final JdbcTemplate jdbc;

    AuditTable(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Override
    public long begin(AuditRecord action) {
        return requireNonNull(jdbc.queryForObject(
                "insert into audit (at, actor, document) values (?, ?, ?) returning id",
                Long.class,
                Timestamp.from(action.at()),
                action.user(),
                Json.write(action)));
    }

    @Override
    public void finish(long id, int status, @Nullable String detail) {
        jdbc.update("update audit set status = ?, detail = ? where id = ?", status, detail, id);
    }

    @Override
    public void discard(long id) {
        jdbc.update("delete from audit where id = ?", id);
    }

    @Override
    public List<AuditRecord> list(@Nullable String user, long before, int limit) {
        return jdbc.query(
                "select * from audit where id < ? and actor = coalesce(?, actor) order by id desc limit ?",
                (row, number) -> Json.read(row.getString("document"), AuditRecord.class)
                        .with(row.getLong("id"), row.getObject("status", Integer.class), row.getString("detail")),
                before,
                user,
                limit);
    }
}
