package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Copies the services' schemas to a backup and back, each row as a line of JSON. The embedded PostgreSQL has no
 * pg_dump.
 */
final class TableBackup {
    static final List<String> SCHEMAS = List.of("admission", "allocator", "forecast", "gateway");

    static final int FETCH_ROWS = 500;
    private static final int INSERT_CHARS = 4 << 20;

    private TableBackup() {}

    /** The qualified name of this table in each schema that has it. */
    static List<String> inEverySchema(JdbcTemplate jdbc, String table) {
        return SCHEMAS.stream()
                .map(schema -> quoted(schema, table))
                .filter(name -> jdbc.queryForObject("select to_regclass(?)::text", String.class, name) != null)
                .toList();
    }

    static Manifest.Schema save(JdbcTemplate snapshot, String schema, ZipOutputStream zip) throws IOException {
        List<Manifest.Table> tables = new ArrayList<>();
        for (String table : names(snapshot, schema)) {
            zip.putNextEntry(new ZipEntry(Manifest.tableEntry(schema, table)));
            long rows = 0;
            try (Stream<String> lines = snapshot.queryForStream(
                    "select to_jsonb(saved.*)::text from " + quoted(schema, table) + " as saved",
                    (row, number) -> row.getString(1))) {
                for (Iterator<String> line = lines.iterator(); line.hasNext(); rows++) {
                    zip.write((line.next() + "\n").getBytes(UTF_8));
                }
            }
            tables.add(new Manifest.Table(table, rows));
        }
        Map<String, Long> sequences = new TreeMap<>();
        snapshot.query(
                "select sequencename, last_value from pg_sequences where schemaname = ? and last_value is not null",
                row -> {
                    sequences.put(row.getString(1), row.getLong(2));
                },
                schema);
        List<Manifest.Migration> migrations = snapshot.query(
                "select version, checksum from " + quoted(schema, "flyway_schema_history")
                        + " where version is not null order by installed_rank",
                (row, number) -> new Manifest.Migration(row.getString(1), row.getInt(2)));
        return new Manifest.Schema(schema, migrations, tables, sequences);
    }

    /**
     * Migrates the schema to the version that it had at the backup, so that the saved rows fit. Returns false if this
     * release does not know those migrations.
     */
    static boolean create(DataSource database, Manifest.Schema schema) {
        if (!SCHEMAS.contains(schema.name())) {
            return false;
        }
        var settings = flyway(database, schema.name());
        List<Manifest.Migration> known = Stream.of(settings.load().info().all())
                .map(migration -> new Manifest.Migration(migration.getVersion().getVersion(), migration.getChecksum()))
                .toList();
        int used = schema.migrations().size();
        if (used == 0 || used > known.size() || !known.subList(0, used).equals(schema.migrations())) {
            return false;
        }
        settings.target(known.get(used - 1).version()).load().migrate();
        return true;
    }

    /** Migrates every schema to this release. */
    static void migrate(DataSource database) {
        SCHEMAS.forEach(schema -> flyway(database, schema).load().migrate());
    }

    private static FluentConfiguration flyway(DataSource database, String schema) {
        return Flyway.configure().dataSource(database).schemas(schema).locations(migrationsOf(schema));
    }

    static void restore(JdbcTemplate jdbc, Manifest.Schema schema, BackupArchive archive) throws IOException {
        // Turns off triggers, whose effects are already in the saved rows, and foreign keys, since tables load in any
        // order.
        jdbc.execute("set session_replication_role = replica");
        for (Manifest.Table table : schema.tables()) {
            String name = quoted(schema.name(), table.name());
            String columns = jdbc.queryForObject("""
                    select string_agg(quote_ident(attname), ', ') from pg_attribute
                    where attrelid = ?::regclass and attnum > 0 and not attisdropped and attgenerated = ''""", String.class, name);
            String insert =
                    "insert into %1$s (%2$s) overriding system value select %2$s from jsonb_populate_recordset(null::%1$s, ?::jsonb)"
                            .formatted(name, columns);
            // A migration may have put rows there.
            jdbc.execute("delete from " + name);
            try (BufferedReader lines = archive.lines(Manifest.tableEntry(schema.name(), table.name()))) {
                var rows = new StringJoiner(",", "[", "]");
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                    if (rows.add(line).length() >= INSERT_CHARS) {
                        jdbc.update(insert, rows.toString());
                        rows = new StringJoiner(",", "[", "]");
                    }
                }
                jdbc.update(insert, rows.toString());
            }
        }
        schema.sequences()
                .forEach((sequence, value) ->
                        jdbc.queryForList("select setval(?::regclass, ?)", quoted(schema.name(), sequence), value));
    }

    /** The gateway has no outbox and no inbox. */
    private static String[] migrationsOf(String schema) {
        String own = "classpath:db/" + schema;
        return schema.equals("gateway") ? new String[] {own} : new String[] {"classpath:db/platform", own};
    }

    private static List<String> names(JdbcTemplate jdbc, String schema) {
        return jdbc.query(
                "select tablename from pg_tables where schemaname = ? and tablename <> 'flyway_schema_history' order by 1",
                (row, number) -> row.getString(1),
                schema);
    }

    private static String quoted(String schema, String name) {
        return "\"" + schema + "\".\"" + name.replace("\"", "\"\"") + "\"";
    }
}
