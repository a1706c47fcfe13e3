package dev.weft.client.console;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A file that a command will write. Creating this checks that the file is writable, so that a wrong path is reported
 * before work that may take minutes.
 */
public record OutputFile(String what, Path file) {
    public interface Content {
        void writeTo(Writer out) throws IOException;
    }

    public OutputFile {
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || Files.isDirectory(file)) {
            throw cannotWrite(what, file, "it is a folder");
        }
        if (!Files.isDirectory(folder)) {
            throw cannotWrite(what, file, "it must be a file in a folder that exists");
        }
        if (!Files.isWritable(Files.exists(file) ? file : folder)) {
            throw cannotWrite(what, file, "permission denied");
        }
    }

    /** Refuses to overwrite another file of the same command. */
    public void checkIsNot(Path other, String name) {
        try {
            if ((Files.exists(file) && Files.exists(other))
                    ? Files.isSameFile(file, other)
                    : file.toAbsolutePath()
                            .normalize()
                            .equals(other.toAbsolutePath().normalize())) {
                throw cannotWrite(what, file, "it is " + name);
            }
        } catch (IOException failure) {
            throw cannotWrite(what, file, String.valueOf(failure.getMessage()));
        }
    }

    public void write(Content content) {
        try (Writer out = Files.newBufferedWriter(file)) {
            content.writeTo(out);
        } catch (AccessDeniedException forbidden) {
            throw cannotWrite(what, file, "permission denied");
        } catch (IOException failure) {
            throw cannotWrite(what, file, String.valueOf(failure.getMessage()));
        }
    }

    private static CommandException cannotWrite(String what, Path file, String cause) {
        return CommandException.badInput(Text.printable("cannot write the " + what + " to " + file + ": " + cause));
    }
}
