package dev.weft.executor.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.access.Sha256;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.executor.space.Coreutils;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.function.LongSupplier;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks an archive that may be hostile, perhaps as root. It works in a draft folder that no job can enter, so nothing
 * changes between a check and a write. Of an entry's attributes it takes only whether it is executable.
 */
public final class BundleUnpacker {

    /** The library holds an entry's headers in memory, however long they claim to be. */
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private static final int MAX_SHOWN_CHARS = 200;

    /** Other bundles are unpacked at the same time, so the free space is read again after each piece of a file. */
    private static final int PIECE_BYTES = 1 << 20;

    /** What the smallest file or folder takes on a disk. */
    private static final long BLOCK_BYTES = 4096;

    private final Path draft;
    private final @Nullable RunAs owner;
    private final boolean openToAll;
    private final LongSupplier spareBytes;
    private final Instant stamp = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    private int entries;
    private long bytes;

    private BundleUnpacker(Path draft, @Nullable RunAs owner, boolean openToAll, LongSupplier spareBytes) {
        this.draft = draft;
        this.owner = owner;
        this.openToAll = openToAll;
        this.spareBytes = spareBytes;
    }

    /** The archive breaks a rule. The message follows "its bundle". */
    public static final class BadArchiveException extends IOException {
        private static final long serialVersionUID = 1;

        BadArchiveException(String message) {
            super(message);
        }
    }

    /** The bundle would take the space that the disk guard keeps free. */
    public static final class NoRoomException extends IOException {
        private static final long serialVersionUID = 1;
    }

    /**
     * Creates {@code folder} whole or not at all. One that exists was unpacked by an earlier executor.
     *
     * @param spareBytes tells how much more may be written now
     */
    public static void unpack(InputStream archive, Path folder, Assignment assignment, LongSupplier spareBytes)
            throws IOException {
        if (Files.exists(folder, NOFOLLOW_LINKS)) {
            return;
        }
        boolean forContainer = assignment.spec().launch().image() != null;
        Path draft = folder.resolveSibling("bundle.draft");
        Coreutils.deleteFolder(draft);
        permit(Files.createDirectories(draft), "rwx------");
        try {
            var hashed = new DigestInputStream(archive, Sha256.digest());
            // A container's uid may be its image's, which is not known here. The closed draft keeps other users out.
            var unpacker = new BundleUnpacker(draft, FolderReader.userOf(assignment), forContainer, spareBytes);
            unpacker.extract(hashed);
            hashed.transferTo(OutputStream.nullOutputStream());
            String hash = HexFormat.of().formatHex(hashed.getMessageDigest().digest());
            if (!hash.equals(assignment.spec().launch().bundle())) {
                throw new IOException("it was damaged on the way");
            }
            LeftoverCode.record(folder, unpacker.stamp, unpacker.bytes + unpacker.entries * BLOCK_BYTES);
            Files.move(draft, folder, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Coreutils.deleteFolder(draft);
        }
    }

    private void extract(InputStream archive) throws IOException {
        try {
            var source = new MeteredStream(archive);
            TarArchiveInputStream tar = source.tar;
            while (true) {
                source.allowance = MAX_HEADER_BYTES;
                TarArchiveEntry entry = tar.getNextEntry();
                if (entry == null) {
                    return;
                }
                source.allowance = entry.getSize() + MAX_HEADER_BYTES;
                write(entry, tar);
            }
        } catch (ZipException | IllegalArgumentException malformed) {
            throw new BadArchiveException("is not a valid .tar.gz archive: " + shown(malformed.getMessage()));
        }
    }

    private void write(TarArchiveEntry entry, InputStream content) throws IOException {
        Path name = Path.of(entry.getName());
        for (Path step : name) {
            if (name.isAbsolute() || step.toString().equals("..")) {
                throw refusal(entry, "is outside its folder");
            }
        }
        bytes += entry.getSize();
        if (entry.getSize() > Bundles.MAX_BYTES || bytes > Bundles.MAX_BYTES) {
            throw new BadArchiveException("holds more than " + ByteSizes.format(Bundles.MAX_BYTES));
        }
        Path path = draft.resolve(name).normalize();
        boolean isFile =
                entry.getLinkFlag() == TarConstants.LF_NORMAL || entry.getLinkFlag() == TarConstants.LF_OLDNORM;
        if (entry.isSparse() || !(isFile || entry.isDirectory() || entry.isSymbolicLink())) {
            throw refusal(entry, "is not a plain file, a folder or a symbolic link");
        }
        if (entry.isDirectory()) {
            // Also a folder that is named twice counts, so that the archive has an end.
            if (!makeFolders(path, entry)) {
                count();
            }
            return;
        }
        if (!path.equals(draft)) {
            var unused = makeFolders(requireNonNull(path.getParent()), entry);
        }
        if (Files.exists(path, NOFOLLOW_LINKS)) {
            throw refusal(entry, "comes twice");
        }
        count();
        if (entry.isSymbolicLink()) {
            chown(Files.createSymbolicLink(path, Path.of(entry.getLinkName())));
        } else {
            copy(content, path);
            Files.setLastModifiedTime(path, FileTime.from(stamp));
            handOver(path, (entry.getMode() & 0100) != 0);
        }
    }

    private void copy(InputStream content, Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW)) {
            for (byte[] piece = content.readNBytes(PIECE_BYTES);
                    piece.length > 0;
                    piece = content.readNBytes(PIECE_BYTES)) {
                needRoom(piece.length);
                out.write(piece);
            }
        }
    }

    private void needRoom(long wanted) throws NoRoomException {
        if (spareBytes.getAsLong() < wanted) {
            throw new NoRoomException();
        }
    }

    /** Returns whether it had to create any. */
    private boolean makeFolders(Path folder, TarArchiveEntry entry) throws IOException {
        int before = entries;
        Path path = draft;
        for (int depth = draft.getNameCount(); depth < folder.getNameCount(); depth++) {
            path = path.resolve(folder.getName(depth));
            if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
                if (Files.exists(path, NOFOLLOW_LINKS)) {
                    throw refusal(entry, "would be written through a link or a file");
                }
                count();
                handOver(Files.createDirectory(path), true);
            }
        }
        return entries > before;
    }

    /** One more than the limit is allowed, for the entry that tar gives the folder itself. */
    private void count() throws IOException {
        needRoom(BLOCK_BYTES);
        if (++entries > Bundles.MAX_ENTRIES + 1) {
            throw new BadArchiveException("holds more than " + Bundles.MAX_ENTRIES + " files and folders");
        }
    }

    private void handOver(Path path, boolean executable) throws IOException {
        permit(path, (openToAll ? "rwxrwxrwx" : "rwxr-xr-x").replace("x", executable ? "x" : "-"));
        chown(path);
    }

    private void chown(Path path) throws IOException {
        if (owner != null) {
            Files.setAttribute(path, "unix:uid", owner.uid(), NOFOLLOW_LINKS);
            if (!owner.gids().isEmpty()) {
                Files.setAttribute(path, "unix:gid", owner.gids().get(0), NOFOLLOW_LINKS);
            }
        }
    }

    private static void permit(Path path, String permissions) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(permissions));
    }

    private static BadArchiveException refusal(TarArchiveEntry entry, String complaint) {
        return new BadArchiveException("holds \"" + shown(entry.getName()) + "\", which " + complaint);
    }

    /** Makes text that may quote an archive short and printable, for the host's reports. */
    public static String shown(@Nullable String text) {
        String line = String.valueOf(text).replaceAll("\\p{C}", "?");
        return line.length() > MAX_SHOWN_CHARS ? line.substring(0, MAX_SHOWN_CHARS) + "..." : line;
    }

    /** Decompresses for the tar reader, and fails once that takes more than the entry at hand accounts for. */
    private static final class MeteredStream extends InputStream {

        final TarArchiveInputStream tar;
        long allowance;
        private final InputStream plain;
        private long globalHeaderBytes;

        MeteredStream(InputStream archive) throws IOException {
            plain = new GZIPInputStream(archive, 1 << 16);
            tar = new TarArchiveInputStream(this, UTF_8.name());
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int start, int length) throws IOException {
            int count = plain.read(into, start, length);
            allowance -= count;
            // The reader keeps every global header until the archive's end.
            if (tar.getCurrentEntry() != null && tar.getCurrentEntry().isGlobalPaxHeader()) {
                globalHeaderBytes += count;
            }
            if (allowance < 0 || globalHeaderBytes > MAX_HEADER_BYTES) {
                throw new BadArchiveException("has a header of more than " + ByteSizes.format(MAX_HEADER_BYTES));
            }
            return count;
        }
    }
}
