package dev.weft.client.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.FileCalls;
import dev.weft.client.api.Query;
import dev.weft.client.console.ExitHook;
import dev.weft.client.console.ProgressBar;
import dev.weft.client.console.Text;
import dev.weft.contracts.files.FileListing;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.json.ByteSizes;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Copies a job's files to this machine. A host may send anything, so no name from a reply leads out of the target, and
 * nothing is written through a link. A file takes its name only once it is whole.
 */
final class FileCopier {

    private static final int TRIES = 3;

    /** Only the first steps may go up, since ".." after another link could lead anywhere. */
    private static final Pattern LINK_TARGET = Pattern.compile("((?:\\.\\./)*+)(?!/|(.*/)?\\.\\.(/|$))[^\\p{Cntrl}]+");

    private final FileCalls calls;
    private final String job;
    private final Query place;
    private final ProgressBar progress;
    private int files;
    private long bytes;
    private boolean isWhole = true;

    /** @param place names the attempt and the host */
    FileCopier(FileCalls calls, String job, Query place, ProgressBar progress) {
        this.calls = calls;
        this.job = job;
        this.place = place;
        this.progress = progress;
    }

    static boolean isPlainName(String name) {
        return name.matches("(?!\\.{1,2}\\z)[^/\\x00]+");
    }

    /** @param depth how far the target is below the top of the copy */
    void copy(String path, JobFile file, Path target, int depth) throws IOException {
        try {
            switch (file.type()) {
                case FOLDER -> copyFolder(path, target, depth);
                case FILE -> copyFile(path, file, target);
                case LINK -> copyLink(path, String.valueOf(file.target()), target, depth);
                case OTHER -> note("skipped " + path + ", which is a socket, a pipe or a device");
            }
        } catch (ApiFailure failure) {
            // One file that is gone or unreadable should not cost the user the others.
            if (failure.kind() != ApiFailure.Kind.REFUSED || depth == 0) {
                throw failure;
            }
            fail(String.valueOf(failure.getMessage()));
        }
    }

    boolean isWhole() {
        return isWhole;
    }

    String summary() {
        return "Copied " + files + (files == 1 ? " file, " : " files, ") + ByteSizes.format(bytes) + ".";
    }

    private void copyFolder(String path, Path target, int depth) throws IOException {
        if (!Files.exists(target, NOFOLLOW_LINKS)) {
            Files.createDirectory(target);
        } else if (!Files.isDirectory(target, NOFOLLOW_LINKS)) {
            fail("skipped the folder " + path + ", since " + target + " is a file or a link");
            return;
        }
        String cursor = null;
        do {
            FileListing page = calls.list(job, query(path).with("cursor", cursor));
            for (JobFile entry : page.items()) {
                // Some file systems ignore case.
                if (entry.name().equalsIgnoreCase(".git")) {
                    note("skipped " + path + "/" + entry.name() + ", since Git would run the hooks that it names");
                } else if (isPlainName(entry.name())) {
                    copy(path + "/" + entry.name(), entry, target.resolve(entry.name()), depth + 1);
                } else {
                    fail("skipped \"" + entry.name() + "\" in " + path + ", which is not a file's name");
                }
            }
            cursor = page.next();
        } while (cursor != null);
    }

    private void copyFile(String path, JobFile listed, Path target) throws IOException {
        if (!mayReplace(path, target)) {
            return;
        }
        Path draft = target.resolveSibling(".weft-" + UUID.randomUUID());
        var onCtrlC = new ExitHook(() -> draft.toFile().delete());
        try (onCtrlC) {
            // The umask applies to these.
            Files.createFile(
                    draft,
                    PosixFilePermissions.asFileAttribute(
                            PosixFilePermissions.fromString(listed.executable() ? "rwxrwxrwx" : "rw-rw-rw-")));
            if (download(path, listed, draft)) {
                files++;
                bytes += Files.size(draft);
                Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
            } else {
                Path aside = target.resolveSibling(target.getFileName() + ".partial");
                Files.move(draft, aside, StandardCopyOption.ATOMIC_MOVE);
                fail(path + " kept changing while it was copied; what was read is in " + aside);
            }
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Returns whether all pieces are of one version of the file. */
    private boolean download(String path, JobFile listed, Path draft) throws IOException {
        JobFile file = listed;
        for (int tries = 0; tries < TRIES; tries++) {
            long offset = 0;
            try (OutputStream out = Files.newOutputStream(draft)) {
                byte[] piece;
                do {
                    progress.show(path, offset, file.size());
                    piece = calls.read(job, query(path), offset);
                    out.write(piece);
                    offset += piece.length;
                } while (piece.length == JobFile.PIECE_BYTES && offset < file.size());
            }
            JobFile now = calls.list(job, query(path)).file();
            if (now.version().equals(file.version()) && offset == file.size()) {
                return true;
            }
            file = now;
        }
        return false;
    }

    private void copyLink(String path, String pointsTo, Path target, int depth) throws IOException {
        var parts = LINK_TARGET.matcher(pointsTo);
        if (!parts.matches() || parts.group(1).length() / "../".length() >= depth) {
            note("skipped " + path + ", a link to " + pointsTo + " outside the copy");
        } else if (mayReplace(path, target)) {
            Files.deleteIfExists(target);
            Files.createSymbolicLink(target, Path.of(pointsTo));
        }
    }

    private boolean mayReplace(String path, Path target) {
        boolean may = !Files.exists(target, NOFOLLOW_LINKS)
                || Files.isRegularFile(target, NOFOLLOW_LINKS)
                || Files.isSymbolicLink(target);
        if (!may) {
            fail("skipped " + path + ", since " + target + " is not a plain file");
        }
        return may;
    }

    private Query query(String path) {
        return place.with("path", path);
    }

    private void fail(String problem) {
        isWhole = false;
        note(problem);
    }

    private void note(String text) {
        progress.note("weft: " + Text.printable(text));
    }
}
