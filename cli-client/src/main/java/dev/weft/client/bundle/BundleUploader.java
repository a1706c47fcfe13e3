package dev.weft.client.bundle;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.client.api.FileCalls;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.ProgressBar;
import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.json.ByteSizes;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Packs a folder, and sends what the stack does not have of the archive. */
public final class BundleUploader {

    private BundleUploader() {}

    /** Returns the bundle's id. */
    public static String upload(Path folder, FileCalls stack, PrintWriter notes) {
        CodeFolder code = CodeFolder.scan(folder);
        // On Unix the file loses its name as it is opened, so even a kill leaves nothing behind.
        try (var progress = new ProgressBar(notes);
                var archive = FileChannel.open(Files.createTempFile("weft-", ".tgz"), READ, WRITE, DELETE_ON_CLOSE)) {
            String id = pack(code, archive, progress);
            boolean isNew = send(id, archive, stack, progress);
            String content =
                    code.files() + (code.files() == 1 ? " file" : " files") + ", " + ByteSizes.format(code.bytes());
            progress.note(isNew ? "Uploaded " + content + "." : "The stack has this code already: " + content + ".");
            return id;
        } catch (IOException failure) {
            throw CodeFolder.refusal(folder, failure.toString());
        }
    }

    private static String pack(CodeFolder code, FileChannel archive, ProgressBar progress) throws IOException {
        MessageDigest digest = Sha256.digest();
        long total = code.bytes();
        var keptOpen = new DigestOutputStream(Channels.newOutputStream(archive), digest) {
            @Override
            public void close() {}
        };
        code.pack(keptOpen, packed -> progress.show("Packing", packed, total));
        return HexFormat.of().formatHex(digest.digest());
    }

    /** Returns whether there was anything to send. */
    private static boolean send(String id, FileChannel archive, FileCalls stack, ProgressBar progress)
            throws IOException {
        int size = Math.toIntExact(archive.size());
        int offset = stack.begin(id, size).received();
        boolean isNew = offset < size;
        while (offset < size) {
            progress.show("Uploading", offset, size);
            byte[] piece = Channels.newInputStream(archive.position(offset)).readNBytes(Bundles.PIECE_BYTES);
            int received = stack.append(id, offset, piece).received();
            if (received <= offset) {
                throw CommandException.failed("the stack has lost a part of the upload: try again");
            }
            offset = received;
        }
        return isNew;
    }
}
