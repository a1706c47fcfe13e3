package dev.weft.executor.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads files in /proc and /sys. A file that is missing or not permitted reads as empty. */
public final class KernelFiles {
    private static final Pattern SIZE = Pattern.compile("(?m)^(\\w+):?\\s+(\\d{1,18})( kB)?$");

    private KernelFiles() {}

    public static String text(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException unknown) {
            return "";
        }
    }

    /** Reads a file in /proc/PID, which is empty once the process has ended. */
    public static String ofProcess(long pid, String file) {
        return text(Path.of("/proc", Long.toString(pid), file));
    }

    /** Converts a PCI address from nvidia-smi, which pads the domain to eight digits, to the kernel's form with four. */
    public static String pciAddress(String busId) {
        return busId.toLowerCase(Locale.ROOT).replaceFirst("^0+(?=\\p{XDigit}{4,}:)", "");
    }

    public static OptionalLong number(Path file) {
        String text = text(file).strip();
        return text.matches("\\d{1,18}") ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }

    /** Parses the lines that have a name and a size, and returns the sizes in bytes. */
    public static Map<String, Long> sizes(Path file) {
        Map<String, Long> sizes = new HashMap<>();
        SIZE.matcher(text(file))
                .results()
                .forEach(line ->
                        sizes.put(line.group(1), Long.parseLong(line.group(2)) * (line.group(3) == null ? 1 : 1024)));
        return sizes;
    }

    public static long sum(Map<String, Long> sizes, String... names) {
        return Stream.of(names).mapToLong(name -> sizes.getOrDefault(name, 0L)).sum();
    }

    /**
     * Returns the executor's cgroup, followed by its ancestors.
     *
     * @param controller the name of a version 1 hierarchy, or "" for version 2
     */
    public static List<Path> cgroups(Path root, String controller) {
        Path top = root.resolve("sys/fs/cgroup").resolve(controller);
        return text(root.resolve("proc/self/cgroup"))
                .lines()
                .map(line -> line.split(":", 3))
                .filter(fields -> fields.length == 3 && fields[1].equals(controller))
                .flatMap(fields ->
                        Stream.iterate(top.resolve(fields[2].substring(1)), Objects::nonNull, Path::getParent))
                .filter(cgroup -> cgroup.normalize().startsWith(top))
                .toList();
    }
}
