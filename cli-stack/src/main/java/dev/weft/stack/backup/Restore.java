package dev.weft.stack.backup;

import dev.weft.client.console.CommandException;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.stack.folder.DataFolderLock;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.flywaydb.core.api.FlywayException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import tools.jackson.core.JacksonException;

/**
 * Builds a data folder from a backup. It works in a temporary subfolder, so that a failed restore can be tried again.
 */
final class Restore {
    private Restore() {}

    static BackupSummary run(Path file, StackDataFolder folder) throws InterruptedException {
        try (BackupArchive archive = BackupArchive.open(file)) {
            DataFolderLock lock = DataFolderLock.acquire(folder);
            try (lock) {
                refuseUsed(folder);
                PrivateCopies.hideFromJobs(folder.path());
                var draft = new StackDataFolder(folder.path().resolve(PrivateFiles.DRAFT_PREFIX + "restore"));
                discard(draft);
                try {
                    fill(file, archive, draft);
                    publish(draft, folder);
                    Stream.concat(Stream.of(file), OriginalFolder.of(archive).map(StackDataFolder::path).stream())
                            .forEach(PrivateCopies::hideFromJobs);
                } finally {
                    discard(draft);
                }
            }
            return archive.manifest().summary();
        } catch (IOException
                | SQLException
                | ExecutionException
                | DataAccessException
                | KafkaException
                | FlywayException
                | JacksonException failure) {
            throw CommandException.failed(
                    "nothing was restored: " + NestedExceptionUtils.getMostSpecificCause(failure));
        }
    }

    private static void refuseUsed(StackDataFolder folder) {
        if (Stream.of(
                        folder.postgres(),
                        folder.kafka(),
                        folder.executor(),
                        folder.tokenFile(),
                        folder.secretsKeyFile(),
                        folder.credentialFile())
                .anyMatch(Files::exists)) {
            throw CommandException.badInput(
                    folder + " is not empty: it holds a stack's data; name a new folder with --data");
        }
    }

    private static void fill(Path file, BackupArchive archive, StackDataFolder draft)
            throws IOException, SQLException, InterruptedException, ExecutionException {
        PrivateFiles.createFolder(draft.path());
        Optional<StackDataFolder> origin = OriginalFolder.of(archive);
        KeyFiles.restore(archive, origin, draft);
        if (origin.isPresent() && Files.isDirectory(origin.get().executor())) {
            Files.createSymbolicLink(draft.inheritedExecutor(), origin.get().executor());
        }
        try (ServerConnections servers = ServerConnections.start(draft);
                Connection connection = servers.database().getConnection()) {
            var jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            for (Manifest.Schema schema : archive.manifest().schemas()) {
                if (!TableBackup.create(servers.database(), schema)) {
                    throw BackupArchive.refused(
                            file,
                            "a newer Weft wrote it: this one does not know its form of the schema " + schema.name());
                }
                TableBackup.restore(jdbc, schema, archive);
            }
            TopicBackup.restore(servers, jdbc, archive);
            TableBackup.migrate(servers.database());
            RestoreSuspension.begin(jdbc, archive.manifest().takenAt());
        }
        PrivateFiles.delete(draft.logs());
    }

    private static void publish(StackDataFolder draft, StackDataFolder folder) throws IOException {
        try (Stream<Path> entries = Files.list(draft.path())) {
            for (Path entry : entries.toList()) {
                PrivateFiles.publish(entry, folder.path().resolve(entry.getFileName()));
            }
        }
    }

    /** A restore that was killed may have left its PostgreSQL running. */
    private static void discard(StackDataFolder draft) throws IOException, InterruptedException {
        EmbeddedPostgres.stopOrphan(draft.postgres());
        PrivateFiles.delete(draft.path());
    }
}
