package dev.weft.admission.services;

import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.platform.web.ApiException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** The latest status of every replica that has had GPUs. */
@Component
public class StoredReplicas {
    private final JdbcTemplate jdbc;

    StoredReplicas(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    public void record(ReplicaChanged change) {
        Instant end = change.attempt().endedAt();
        jdbc.update(
                """
        insert into replica (id, service, spec_revision, revision, ended_at, status) values (?, ?, ?, ?, ?, ?)
        on conflict (id) do update set revision = excluded.revision, ended_at = excluded.ended_at, status = excluded.status
        where replica.revision < excluded.revision""",
                change.replica(),
                change.service(),
                ReplicaId.parse(change.replica()).orElseThrow().revision(),
                change.revision(),
                end == null ? null : Timestamp.from(end),
                Json.write(change));
    }

    public Optional<ReplicaChanged> find(String id) {
        return select("where id = ?", id).stream().findFirst();
    }

    /** The replica with this id, if it belongs to the service and was launched for {@code revision} or later. */
    public ReplicaChanged of(String service, long revision, String id) {
        return ReplicaId.parse(id)
                .filter(parsed -> parsed.service().equals(service) && parsed.revision() >= revision)
                .flatMap(parsed -> find(id))
                .orElseThrow(() -> new ApiException(
                        HttpStatus.NOT_FOUND,
                        "no_such_replica",
                        "the service " + service + " has launched no replica " + id,
                        "replica"));
    }

    /**
     * The replica that ended last, and then the running ones. Only those launched for {@code revision} or later count.
     */
    public List<ReplicaChanged> latest(String service, long revision) {
        return select("""
        where service = ? and spec_revision >= ? and (ended_at is null or id = (
            select id from replica where service = ? and ended_at is not null order by ended_at desc limit 1))
        order by ended_at nulls last, position""", service, revision, service);
    }

    private List<ReplicaChanged> select(String clause, Object... values) {
        return jdbc.query(
                "select status from replica " + clause,
                (row, number) -> Json.read(row.getString(1), ReplicaChanged.class),
                values);
    }
}
