package dev.weft.client.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Notices a command that runs a Slurm batch script, whose directives an ordinary job would drop. */
final class SlurmScriptDetector {
    private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|k|z)?sh");
    private static final int HEADER_BYTES = 64 * 1024;

    private SlurmScriptDetector() {}

    /** The file on this machine that the command runs, by itself or through a shell, if it has #SBATCH lines. */
    static Optional<String> scriptIn(List<String> command) {
        boolean throughShell =
                !command.isEmpty() && SHELL.matcher(command.get(0)).matches();
        return command.stream()
                .skip(throughShell ? 1 : 0)
                .filter(word -> !word.startsWith("-"))
                .findFirst()
                .filter(SlurmScriptDetector::hasDirectives);
    }

    private static boolean hasDirectives(String file) {
        try {
            if (!Files.isRegularFile(Path.of(file))) {
                return false;
            }
            try (InputStream in = Files.newInputStream(Path.of(file))) {
                // A program that only writes such scripts has its first directive after some code.
                return new String(in.readNBytes(HEADER_BYTES), UTF_8)
                        .replace("\uFEFF", "")
                        .lines()
                        .takeWhile(line -> line.isBlank() || line.strip().startsWith("#"))
                        .anyMatch(line -> line.startsWith("#SBATCH"));
            }
        } catch (IOException | InvalidPathException notReadableHere) {
            return false;
        }
    }
}
