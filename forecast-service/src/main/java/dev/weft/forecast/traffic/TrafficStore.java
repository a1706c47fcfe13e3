package dev.weft.forecast.traffic;

import dev.weft.contracts.bus.TrafficUploaded;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.TrafficRow;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

/** Stores every service's traffic in rows of 10 minutes. */
@Repository
class TrafficStore {
    /** A row that was counted for less than this time is treated as a gap. */
    private static final Duration MIN_COUNTED = Duration.ofMinutes(1);

    private static final double ROW_SECONDS = (double) TrafficRow.LENGTH.toSeconds();

    private final JdbcTemplate jdbc;

    TrafficStore(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Counts are never added to an uploaded row, which is already complete. */
    void add(Collection<PartialRow> parts) {
        jdbc.batchUpdate(
                """
                insert into traffic as t values (?, ?, ?, ?, ?, ?, ?) on conflict (service, start) do update set
                    requests = t.requests + excluded.requests,
                    open_seconds = t.open_seconds + excluded.open_seconds,
                    counted_seconds = t.counted_seconds + excluded.counted_seconds,
                    first_second = least(t.first_second, excluded.first_second),
                    last_second = greatest(t.last_second, excluded.last_second)
                where t.upload_revision is null
                """,
                parts.stream()
                        .map(part -> new Object[] {
                            part.row().service(),
                            Timestamp.from(part.row().start()),
                            part.requests(),
                            part.openSeconds(),
                            part.seconds(),
                            part.first(),
                            part.last()
                        })
                        .toList());
    }

    void replace(TrafficUploaded upload) {
        jdbc.batchUpdate(
                """
                insert into traffic values (?, ?, ?, ?::float8, ?, 0, ?, ?) on conflict (service, start) do update set
                    requests = excluded.requests,
                    open_seconds = excluded.open_seconds,
                    counted_seconds = excluded.counted_seconds,
                    first_second = 0,
                    last_second = excluded.last_second,
                    upload_revision = excluded.upload_revision
                """,
                upload.rows().stream()
                        .map(row -> new Object[] {
                            upload.service(),
                            Timestamp.from(row.time()),
                            row.requests(),
                            row.concurrency() == null ? null : row.concurrency() * ROW_SECONDS,
                            ROW_SECONDS,
                            ROW_SECONDS,
                            upload.revision()
                        })
                        .toList());
    }

    /**
     * The requests, or the seconds that requests were open, in each row before {@code end}. A row that was counted for
     * only part of its time is scaled up. Sources that counted at the same time add to the amount, and not to that
     * time.
     */
    NavigableMap<Instant, Double> before(Instant end, String service, Load load) {
        var counts = new TreeMap<Instant, Double>();
        jdbc.query(
                """
                select start, amount / seconds from (
                    select start, case when ? then open_seconds else requests end as amount,
                           least(counted_seconds, last_second - first_second) as seconds
                    from traffic where service = ? and start < ?) counted
                where amount is not null and seconds >= ?
                """,
                row -> {
                    counts.put(row.getTimestamp(1).toInstant(), row.getDouble(2) * ROW_SECONDS);
                },
                load == Load.CONCURRENCY,
                service,
                Timestamp.from(end),
                MIN_COUNTED.toSeconds());
        return counts;
    }

    void expire(String service, Instant now) {
        jdbc.update(
                "delete from traffic where service = ? and start < ?",
                service,
                Timestamp.from(now.minus(TrafficRow.RETENTION)));
    }

    void deleteBeforeRevision(String service, long revision) {
        jdbc.update("delete from traffic where service = ? and coalesce(upload_revision, -1) < ?", service, revision);
    }
}
