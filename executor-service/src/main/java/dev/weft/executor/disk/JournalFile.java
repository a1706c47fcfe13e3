package dev.weft.executor.disk;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.contracts.json.Json;
import dev.weft.executor.work.Journal;
import dev.weft.executor.work.Journal.Contents;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/** A journal stored as one JSON file. It holds only the host's current work, so it stays small. */
public final class JournalFile implements Journal {
    /** The size of a reserve file that is deleted when the disk is full, so that the journal can still be written. */
    private static final int RESERVE_BYTES = 256 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);

    private final ExecutorFolders data;
    private final String host;
    private final Path file;
    private final Path reserve;

    public JournalFile(ExecutorFolders data, String host) {
        this.data = data;
        this.host = host;
        this.file = data.journal(host);
        this.reserve = file.resolveSibling("journal.reserve");
    }

    /** Creates the journal, with a new id, if there is none. A damaged one is never replaced. */
    @Override
    public Contents read() {
        try {
            if (Files.notExists(file)) {
                create();
            }
            return Json.MAPPER.readValue(Files.readAllBytes(file), Contents.class);
        } catch (IOException | JacksonException failure) {
            throw new IllegalStateException("cannot read the journal " + file + ": " + failure.getMessage(), failure);
        }
    }

    @Override
    public void write(Contents contents) {
        byte[] json = Json.MAPPER.writeValueAsBytes(contents);
        try {
            try {
                DurableFiles.replace(file, json);
            } catch (IOException perhapsFull) {
                Files.deleteIfExists(reserve);
                DurableFiles.replace(file, json);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot write the journal " + file, failure);
        } finally {
            fillReserve();
        }
    }

    @Override
    public boolean archive(Entry ended) {
        try {
            if (ExecutorFolders.isSafe(ended.id()) && Files.notExists(archiveFile(ended.id()))) {
                Files.createDirectories(data.attempt(host, ended.id()));
                DurableFiles.replace(archiveFile(ended.id()), Json.MAPPER.writeValueAsBytes(ended));
            }
            return true;
        } catch (IOException perhapsFull) {
            return false;
        }
    }

    @Override
    public List<AttemptId> archivedIds() {
        if (Files.notExists(data.attempts(host))) {
            return List.of();
        }
        try (Stream<Path> folders = Files.list(data.attempts(host))) {
            return folders.flatMap(folder -> ExecutorFolders.attemptIn(folder).stream())
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot list " + data.attempts(host), failure);
        }
    }

    @Override
    public Optional<Entry> archived(AttemptId id) {
        if (!ExecutorFolders.isSafe(id) || Files.notExists(archiveFile(id))) {
            return Optional.empty();
        }
        try {
            return Optional.of(Json.MAPPER.readValue(archiveFile(id), Entry.class));
        } catch (JacksonException damaged) {
            LOG.warn("Cannot read {}: {}", archiveFile(id), damaged.getOriginalMessage());
            return Optional.empty();
        }
    }

    private Path archiveFile(AttemptId id) {
        return data.attempt(host, id).resolve("ended.json");
    }

    private void fillReserve() {
        try {
            if (Files.notExists(reserve) || Files.size(reserve) < RESERVE_BYTES) {
                Files.write(reserve, new byte[RESERVE_BYTES], StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            }
        } catch (IOException full) {
            // Keep the part that was written. The next write of the journal tries again.
        }
    }

    private void create() throws IOException {
        Path folder = Files.createDirectories(requireNonNull(file.getParent()));
        write(new Contents(UUID.randomUUID().toString(), SetVersion.NONE, List.of()));
        DurableFiles.sync(folder.resolve(".."));
    }
}
