package dev.weft.stack.backup;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The table of contents of a backup, which is a zip file.
 *
 * @param records the number of records in each topic
 * @param files the saved files, by their paths within the data folder
 * @param folder the path of that data folder; null in a backup of release 0.1.0
 */
record Manifest(
        int format,
        Instant takenAt,
        List<Schema> schemas,
        Map<String, Long> records,
        List<String> files,
        @Nullable String folder) {
    static final String ENTRY = "weft-backup.json";
    static final int FORMAT = 1;

    Manifest {
        schemas = List.copyOf(schemas);
        records = new TreeMap<>(records);
        files = List.copyOf(files);
    }

    /** {@code migrations} are in the order in which they were applied. */
    record Schema(String name, List<Migration> migrations, List<Table> tables, Map<String, Long> sequences) {}

    record Migration(String version, int checksum) {}

    record Table(String name, long rows) {}

    static String tableEntry(String schema, String table) {
        return "tables/" + schema + "." + table + ".jsonl";
    }

    static String topicEntry(String topic) {
        return "topics/" + topic + ".jsonl";
    }

    static String fileEntry(String file) {
        return "files/" + file;
    }

    BackupSummary summary() {
        long jobs = schemas.stream()
                .filter(schema -> schema.name().equals("admission"))
                .flatMap(schema -> schema.tables().stream())
                .filter(table -> table.name().equals("job"))
                .mapToLong(Table::rows)
                .sum();
        long rows = schemas.stream()
                .flatMap(schema -> schema.tables().stream())
                .mapToLong(Table::rows)
                .sum();
        return new BackupSummary(
                takenAt,
                jobs,
                rows,
                records.values().stream().mapToLong(Long::longValue).sum());
    }
}
