package dev.weft.client.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.json.ByteSizes;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** What an upload of a folder takes: all but {@code .git} and what Git would ignore. Links stay links. */
public final class CodeFolder {

    private static final int NAMED_IN_REFUSAL = 5;

    private final Path root;
    private final List<Entry> entries = new ArrayList<>();

    private record Entry(Path name, PosixFileAttributes attributes) {

        long size() {
            return attributes.isRegularFile() ? attributes.size() : 0;
        }
    }

    private CodeFolder(Path root) {
        this.root = root;
    }

    /** Lists the folder, and refuses one that is past a limit. */
    public static CodeFolder scan(Path folder) {
        if (!Files.isDirectory(folder)) {
            throw refusal(folder, Files.exists(folder) ? "it is not a folder" : "there is no such folder");
        }
        try {
            var code = new CodeFolder(folder.toRealPath());
            code.add(code.root, IgnoreRules.above(code.root));
            code.checkLimits(folder);
            return code;
        } catch (IOException unreadable) {
            throw refusal(folder, unreadable.toString());
        }
    }

    long bytes() {
        return entries.stream().mapToLong(Entry::size).sum();
    }

    long files() {
        return entries.stream()
                .filter(entry -> !entry.attributes().isDirectory())
                .count();
    }

    /** The archive holds no time, owner or mode but "executable", so the same code always gives the same bytes. */
    void pack(OutputStream archive, LongConsumer bytesPacked) throws IOException {
        try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(archive, 1 << 16), UTF_8.name())) {
            tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
            long packed = 0;
            for (Entry entry : entries) {
                tar.putArchiveEntry(header(entry));
                if (entry.attributes().isRegularFile()) {
                    Files.copy(root.resolve(entry.name()), tar);
                }
                tar.closeArchiveEntry();
                packed += entry.size();
                bytesPacked.accept(packed);
            }
        }
    }

    private TarArchiveEntry header(Entry entry) throws IOException {
        PosixFileAttributes attributes = entry.attributes();
        TarArchiveEntry header;
        if (attributes.isSymbolicLink()) {
            header = new TarArchiveEntry(entry.name().toString(), TarConstants.LF_SYMLINK);
            header.setLinkName(
                    Files.readSymbolicLink(root.resolve(entry.name())).toString());
        } else {
            header = new TarArchiveEntry(entry.name() + (attributes.isDirectory() ? "/" : ""));
        }
        header.setSize(entry.size());
        header.setMode(attributes.permissions().contains(PosixFilePermission.OWNER_EXECUTE) ? 0755 : 0644);
        header.setLastModifiedTime(FileTime.fromMillis(0));
        return header;
    }

    /** It stops a little past the limit on entries, so that a home folder is refused quickly. */
    private void add(Path folder, IgnoreRules outer) throws IOException {
        IgnoreRules rules = outer.within(folder);
        List<Path> children;
        try (Stream<Path> listed = Files.list(folder)) {
            children = listed.sorted().toList();
        }
        for (Path child : children) {
            if (entries.size() > Bundles.MAX_ENTRIES) {
                return;
            }
            if (child.endsWith(".git") || rules.ignores(child, Files.isDirectory(child, NOFOLLOW_LINKS))) {
                continue;
            }
            var attributes = Files.readAttributes(child, PosixFileAttributes.class, NOFOLLOW_LINKS);
            if (!attributes.isOther()) {
                entries.add(new Entry(root.relativize(child), attributes));
            }
            if (attributes.isDirectory()) {
                add(child, rules);
            }
        }
    }

    private void checkLimits(Path folder) {
        String advice = ". List what the job does not need in .gitignore, and keep data on shared storage";
        if (entries.size() > Bundles.MAX_ENTRIES) {
            Map<Path, Long> counts = entries.stream()
                    .collect(Collectors.groupingBy(entry -> entry.name().getName(0), Collectors.counting()));
            throw refusal(
                    folder,
                    "it has more than " + Bundles.MAX_ENTRIES + " files and folders. Most are in "
                            + largest(counts, Long::toString) + advice);
        } else if (bytes() > Bundles.MAX_BYTES) {
            Map<Path, Long> sizes = entries.stream().collect(Collectors.toMap(Entry::name, Entry::size));
            throw refusal(
                    folder,
                    "it holds " + ByteSizes.format(bytes()) + ", and the limit is "
                            + ByteSizes.format(Bundles.MAX_BYTES) + ". The largest files are "
                            + largest(sizes, ByteSizes::format) + advice);
        } else if (entries.isEmpty()) {
            throw refusal(folder, "it is empty, or .gitignore leaves out all of it");
        }
    }

    private static String largest(Map<Path, Long> amounts, LongFunction<String> format) {
        return amounts.entrySet().stream()
                .filter(amount -> amount.getValue() > 0)
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(NAMED_IN_REFUSAL)
                .map(amount -> amount.getKey() + " (" + format.apply(amount.getValue()) + ")")
                .collect(Collectors.joining(", "));
    }

    static CommandException refusal(Path folder, String cause) {
        return CommandException.badInput(Text.printable("cannot upload " + folder + ": " + cause));
    }
}
