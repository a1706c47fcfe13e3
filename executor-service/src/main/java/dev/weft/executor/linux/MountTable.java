package dev.weft.executor.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The mounts that a process sees, as proc_pid_mountinfo(5) lists them. Any user may read those of any process. */
public record MountTable(List<Line> lines) {
    private static final Pattern LINE =
            Pattern.compile("([^ ]+) ([^ ]+) ([^ ]+) ([^ ]+) ([^ ]+) ([^ ]+).*? - ([^ ]+) ([^ ]*) .*", Pattern.DOTALL);
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    /**
     * One mount.
     *
     * @param root the folder of the file system that is shown at {@code point}
     */
    public record Line(
            String id,
            String parent,
            String device,
            String root,
            String point,
            List<String> options,
            String type,
            String source) {
        /**
         * Identifies what is mounted, in the same way in every mount namespace. NFS puts the path in the source, and
         * other file systems in the root.
         */
        public String place() {
            return join(device + " " + source, root);
        }

        public boolean readOnly() {
            return options.contains("ro");
        }

        private boolean isBelow(String folder) {
            return point.startsWith(asFolder(folder)) && !point.equals(folder);
        }
    }

    /** Reads the table of a pid, or of "self". */
    public static MountTable of(String process) throws IOException {
        return parse(new String(Files.readAllBytes(Path.of("/proc", process, "mountinfo")), UTF_8));
    }

    public static MountTable parse(String text) {
        return new MountTable(Stream.of(text.split("\n", -1))
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .map(line -> new Line(
                        line.group(1),
                        line.group(2),
                        line.group(3),
                        unescape(line.group(4)),
                        unescape(line.group(5)),
                        List.of(line.group(6).split(",", -1)),
                        line.group(7),
                        unescape(line.group(8))))
                .toList());
    }

    /**
     * The {@link Line#place} that a bind mount of this path would have. The path must contain no symbolic link, since
     * no file is read.
     */
    public String placeOf(String path) {
        return lines.stream()
                .filter(line -> asFolder(path).startsWith(asFolder(line.point())))
                // Of several mounts on one point, the last is the visible one.
                .reduce((one, later) -> later.point().length() >= one.point().length() ? later : one)
                .map(line -> join(line.place(), path.substring(line.point().length())))
                .orElse(path);
    }

    /** The mounts inside a folder, outermost first. */
    public List<Line> below(String folder) {
        return lines.stream()
                .filter(line -> line.isBelow(folder))
                .sorted(Comparator.comparing(Line::point))
                .toList();
    }

    private static String asFolder(String path) {
        return path.endsWith("/") ? path : path + "/";
    }

    private static String join(String start, String rest) {
        return (start + "/" + rest + "/").replaceAll("/+", "/");
    }

    private static String unescape(String field) {
        return ESCAPE.matcher(field)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }
}
