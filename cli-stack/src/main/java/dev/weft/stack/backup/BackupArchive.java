package dev.weft.stack.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.json.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** An open backup file, whose checksums and list of entries have been verified. */
record BackupArchive(ZipFile zip, Manifest manifest) implements AutoCloseable {
    static BackupArchive open(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw refused(file, "there is no such file, or it cannot be read");
        }
        try {
            var zip = new ZipFile(file.toFile());
            try {
                return new BackupArchive(zip, verify(file, zip));
            } catch (IOException | RuntimeException failure) {
                zip.close();
                throw failure;
            }
        } catch (IOException | JacksonException | IllegalArgumentException damaged) {
            throw refused(file, "it is damaged or cut short, or is no backup of Weft's");
        }
    }

    static CommandException refused(Path file, String cause) {
        return CommandException.badInput(Text.printable("cannot restore " + file + ": " + cause));
    }

    BufferedReader lines(String entry) throws IOException {
        return new BufferedReader(new InputStreamReader(bytes(entry), UTF_8));
    }

    InputStream bytes(String entry) throws IOException {
        return zip.getInputStream(find(zip, entry));
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }

    private static Manifest verify(Path file, ZipFile zip) throws IOException {
        // ZipFile does not verify checksums itself.
        for (ZipEntry entry : Collections.list(zip.entries())) {
            try (var content = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
                content.transferTo(OutputStream.nullOutputStream());
                if (content.getChecksum().getValue() != entry.getCrc()) {
                    throw new ZipException(entry.getName());
                }
            }
        }
        JsonNode contents = Json.MAPPER.readTree(zip.getInputStream(find(zip, Manifest.ENTRY)));
        if (contents.path("format").asInt(0) > Manifest.FORMAT) {
            throw refused(file, "a newer Weft wrote it, and this one reads only format " + Manifest.FORMAT);
        }
        Manifest manifest = Json.MAPPER.treeToValue(contents, Manifest.class);
        if (manifest == null || !manifest.files().stream().allMatch(KeyFiles::isKept)) {
            throw new ZipException("not Weft's files");
        }
        for (Manifest.Schema schema : manifest.schemas()) {
            for (Manifest.Table table : schema.tables()) {
                find(zip, Manifest.tableEntry(schema.name(), table.name()));
            }
        }
        for (String topic : manifest.records().keySet()) {
            find(zip, Manifest.topicEntry(topic));
        }
        for (String name : manifest.files()) {
            find(zip, Manifest.fileEntry(name));
        }
        return manifest;
    }

    private static ZipEntry find(ZipFile zip, String name) throws ZipException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new ZipException(name + " is missing");
        }
        return entry;
    }
}
