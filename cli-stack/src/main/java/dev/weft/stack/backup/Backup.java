package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Destination;
import dev.weft.client.console.Text;
import dev.weft.client.local.DataFolder;
import dev.weft.stack.folder.DataFolderLock;
import dev.weft.client.local.PrivateFiles;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Saves the database and the topics as they were at one moment. */
final class Backup {
    private Backup() {}

    static BackupSummary take(DataFolder folder, Destination to) throws InterruptedException {
        if (Files.exists(to.file())) {
            throw CommandException.badInput(Text.printable(to.file() + " exists: name a new file"));
        }
        if (!Files.exists(folder.settingsFile())) {
            throw CommandException.badInput("no stack has been ready on " + folder + ": name one with --data");
        }
        try {
            if (folder.running().isPresent()) {
                try (ServerConnections stores = ServerConnections.ofRunning(folder)) {
                    return write(folder, stores, to.file());
                }
            }
            if (!Files.exists(folder.kafka()) || !Files.exists(folder.postgres())) {
                throw CommandException.failed(
                        "the stack on " + folder + " uses servers of your own, so it must be running");
            }
            DataFolderLock lock = DataFolderLock.acquire(folder);
            try (lock;
                    ServerConnections stores = ServerConnections.start(folder)) {
                return write(folder, stores, to.file());
            }
        } catch (IOException | SQLException | DataAccessException | KafkaException failure) {
            throw CommandException.failed(
                    "no backup was written: " + NestedExceptionUtils.getMostSpecificCause(failure));
        }
    }

    private static BackupSummary write(DataFolder folder, ServerConnections stores, Path file) throws IOException, SQLException {
        // A temporary file is created with mode 0600.
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), PrivateFiles.DRAFT_PREFIX, "");
        PrivateCopies.hideFromJobs(draft);
        try (var out = new FileOutputStream(draft.toFile());
                var zip = new ZipOutputStream(new BufferedOutputStream(out));
                Connection snapshot = stores.database().getConnection();
                Consumer<String, String> reader = TopicBackup.reader(stores)) {
            Map<TopicPartition, Long> ends = cut(stores, snapshot, reader);
            Instant takenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS);
            Map<String, Long> records = new HashMap<>();
            for (Topic topic : TopicBackup.KEPT) {
                records.put(topic.topicName(), TopicBackup.save(reader, topic, ends, zip));
            }
            List<Manifest.Schema> schemas = new ArrayList<>();
            for (String schema : TableBackup.SCHEMAS) {
                schemas.add(TableBackup.save(on(snapshot), schema, zip));
            }
            var manifest = new Manifest(
                    Manifest.FORMAT,
                    takenAt,
                    schemas,
                    records,
                    KeyFiles.save(folder, zip),
                    folder.path().toString());
            zip.putNextEntry(new ZipEntry(Manifest.ENTRY));
            zip.write(Json.write(manifest).getBytes(UTF_8));
            zip.finish();
            zip.flush();
            out.getFD().sync();
            PrivateFiles.publish(draft, file);
            PrivateCopies.hideFromJobs(file);
            return manifest.summary();
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /**
     * Starts the snapshot, and returns where the topics end at that moment. The outboxes are locked meanwhile, so each
     * message of a transaction in the snapshot is in an outbox or before those ends, and no later one is in either.
     */
    private static Map<TopicPartition, Long> cut(ServerConnections stores, Connection snapshot, Consumer<String, String> reader)
            throws SQLException {
        TopicBackup.ends(reader, true);
        snapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        snapshot.setAutoCommit(false);
        try (Connection pause = stores.database().getConnection()) {
            JdbcTemplate jdbc = on(pause);
            String outboxes = String.join(", ", TableBackup.each(jdbc, "outbox"));
            // The stack waits for this lock, so a backup that hangs must lose it. The commit then fails.
            jdbc.execute("set lock_timeout = '20s'; set idle_in_transaction_session_timeout = '10s'");
            pause.setAutoCommit(false);
            jdbc.execute("lock table " + outboxes + " in exclusive mode");
            on(snapshot).execute("select 1");
            Map<TopicPartition, Long> ends = TopicBackup.ends(reader, false);
            pause.commit();
            return ends;
        }
    }

    private static JdbcTemplate on(Connection connection) {
        var jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        jdbc.setFetchSize(TableBackup.FETCH_ROWS);
        return jdbc;
    }
}
