package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.OutputFile;
import dev.weft.client.console.Text;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.json.Json;
import dev.weft.stack.folder.DataFolderLock;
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

    static BackupSummary take(StackDataFolder folder, OutputFile to) throws InterruptedException {
        if (Files.exists(to.file())) {
            throw CommandException.badInput(Text.printable(to.file() + " exists: name a new file"));
        }
        if (!Files.exists(folder.settingsFile())) {
            throw CommandException.badInput("no stack has been ready on " + folder + ": name one with --data");
        }
        try {
            if (folder.running().isPresent()) {
                try (ServerConnections servers = ServerConnections.ofRunning(folder)) {
                    return write(folder, servers, to.file());
                }
            }
            if (!Files.exists(folder.kafka()) || !Files.exists(folder.postgres())) {
                throw CommandException.failed(
                        "the stack on " + folder + " uses servers of your own, so it must be running");
            }
            DataFolderLock lock = DataFolderLock.acquire(folder);
            try (lock;
                    ServerConnections servers = ServerConnections.start(folder)) {
                return write(folder, servers, to.file());
            }
        } catch (IOException | SQLException | DataAccessException | KafkaException failure) {
            throw CommandException.failed(
                    "no backup was written: " + NestedExceptionUtils.getMostSpecificCause(failure));
        }
    }

    private static BackupSummary write(StackDataFolder folder, ServerConnections servers, Path file)
            throws IOException, SQLException {
        // A temporary file is created with mode 0600.
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), PrivateFiles.DRAFT_PREFIX, "");
        PrivateCopies.hideFromJobs(draft);
        try (var out = new FileOutputStream(draft.toFile());
                var zip = new ZipOutputStream(new BufferedOutputStream(out));
                Connection snapshot = servers.database().getConnection();
                Consumer<String, String> reader = TopicBackup.reader(servers)) {
            Map<TopicPartition, Long> ends = startSnapshot(servers, snapshot, reader);
            Instant takenAt = Instant.now().truncatedTo(ChronoUnit.SECONDS);
            Map<String, Long> records = new HashMap<>();
            for (Topic topic : TopicBackup.KEPT) {
                records.put(topic.topicName(), TopicBackup.save(reader, topic, ends, zip));
            }
            List<Manifest.Schema> schemas = new ArrayList<>();
            for (String schema : TableBackup.SCHEMAS) {
                schemas.add(TableBackup.save(jdbcOn(snapshot), schema, zip));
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
     * Starts the database snapshot, and returns the topics' end offsets at that moment. The outboxes are locked
     * meanwhile. So every message of a transaction in the snapshot is either still in an outbox or before those
     * offsets, and no message of a later transaction is.
     */
    private static Map<TopicPartition, Long> startSnapshot(
            ServerConnections servers, Connection snapshot, Consumer<String, String> reader) throws SQLException {
        TopicBackup.ends(reader, true);
        snapshot.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        snapshot.setAutoCommit(false);
        try (Connection locker = servers.database().getConnection()) {
            JdbcTemplate jdbc = jdbcOn(locker);
            String outboxes = String.join(", ", TableBackup.inEverySchema(jdbc, "outbox"));
            // The stack is blocked by this lock, so PostgreSQL must end the session of a backup that hangs. Its commit
            // then fails.
            jdbc.execute("set lock_timeout = '20s'; set idle_in_transaction_session_timeout = '10s'");
            locker.setAutoCommit(false);
            jdbc.execute("lock table " + outboxes + " in exclusive mode");
            jdbcOn(snapshot).execute("select 1");
            Map<TopicPartition, Long> ends = TopicBackup.ends(reader, false);
            locker.commit();
            return ends;
        }
    }

    private static JdbcTemplate jdbcOn(Connection connection) {
        var jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        jdbc.setFetchSize(TableBackup.FETCH_ROWS);
        return jdbc;
    }
}
