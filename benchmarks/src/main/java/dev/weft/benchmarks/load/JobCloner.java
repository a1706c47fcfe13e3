package dev.weft.benchmarks.load;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.JdbcTemplate;

/** Copies a real job's rows by SQL while the services are down, since a million submissions would take too long. */
final class JobCloner {
    private static final int USERS = 50;

    private final JdbcTemplate jdbc;
    private int made;

    JobCloner(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
        // The copies were never submitted, so they set off no triggers.
        jdbc.execute("set session_replication_role = replica");
    }

    void add(String job, int count) {
        copy("admission", job, count, Map.of("id", "clone", "owner", "'user-' || n % " + USERS));
        copy("allocator", job, count, Map.of("id", "clone", "submission", "replace(submission, id, clone)"));
        made += count;
    }

    /** Leaves the tables as autovacuum would have over the time that such a history takes. */
    void vacuum() {
        jdbc.execute("vacuum analyze admission.job, allocator.job");
        jdbc.execute("checkpoint");
    }

    private void copy(String schema, String job, int count, Map<String, String> changes) {
        List<String> columns = jdbc.query("""
                select column_name from information_schema.columns
                where table_schema = ? and table_name = 'job' and is_identity = 'NO' and is_generated = 'NEVER'""", (row, number) -> row.getString(1), schema);
        String values = columns.stream()
                .map(column -> changes.getOrDefault(column, column))
                .collect(Collectors.joining(", "));
        jdbc.update("""
                insert into %1$s.job (%2$s)
                select %3$s from %1$s.job, generate_series(?, ?) as n, concat('job-', left(md5(n::text), 12)) as clone
                where id = ?""".formatted(schema, String.join(", ", columns), values), made + 1, made + count, job);
    }
}
