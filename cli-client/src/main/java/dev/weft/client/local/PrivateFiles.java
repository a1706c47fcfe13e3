package dev.weft.client.local;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.client.console.CommandException;
import dev.weft.contracts.input.StrictText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.stream.Stream;

/** Files and folders that only their owner can read, and that a crash never leaves half written. */
public final class PrivateFiles {
    /** The prefix of a file or folder that is still being written. */
    public static final String DRAFT_PREFIX = ".draft-";

    private static final int SECRET_BYTES = 32;
    private static final int MAX_SECRET_FILE_BYTES = 4096;

    private PrivateFiles() {}

    public static Path createFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        return folder;
    }

    public static void write(Path file, String text) throws IOException {
        write(file, text.getBytes(StandardCharsets.UTF_8));
    }

    public static void write(Path file, byte[] content) throws IOException {
        // A temporary file is created with mode 0600.
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), DRAFT_PREFIX, "");
        Files.write(draft, content, WRITE, SYNC);
        publish(draft, file);
    }

    /** Gives a finished file or folder its real name, durably. */
    public static void publish(Path draft, Path target) throws IOException {
        Files.move(draft, target, ATOMIC_MOVE);
        try (FileChannel parent = FileChannel.open(target.toAbsolutePath().getParent())) {
            parent.force(true);
        }
    }

    /** Writes a new random secret to {@code file}, unless that exists. */
    public static void createSecret(Path file) throws IOException {
        if (!Files.exists(file)) {
            byte[] bytes = new byte[SECRET_BYTES];
            new SecureRandom().nextBytes(bytes);
            write(file, HexFormat.of().formatHex(bytes) + "\n");
        }
    }

    /** The secret in {@code file}, which is generated if there is none yet. */
    public static String secret(Path file) throws IOException {
        createSecret(file);
        return readSecret(file);
    }

    /** A secret is one word of visible ASCII, so white space and other characters that an editor added are dropped. */
    public static String readSecret(Path file) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            return StrictText.decode(content.readNBytes(MAX_SECRET_FILE_BYTES)).replaceAll("\\P{Graph}", "");
        } catch (CharacterCodingException malformed) {
            throw CommandException.badInput(file + " is not valid text: save it as UTF-8");
        }
    }

    /** Removes a file or a whole folder if it exists, without following links. */
    public static void delete(Path path) throws IOException {
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        try (Stream<Path> tree = Files.walk(path)) {
            for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(entry);
            }
        }
    }
}
