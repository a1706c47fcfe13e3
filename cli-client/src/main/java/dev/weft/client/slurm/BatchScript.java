package dev.weft.client.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/** A batch script as it was at submission, and its #SBATCH lines. */
final class BatchScript {
    /** The script travels in the job's spec, which may take 256 KiB with the caller's variables. */
    private static final int MAX_KIB = 128;

    private static final String DIRECTIVE = "#SBATCH";
    private static final Pattern OTHER_SCHEDULER = Pattern.compile("#(PBS|BSUB)\\s.*");

    private final String name;
    /** One character for each byte, so that a script in any encoding reaches its host unchanged. */
    private final String bytes;

    private BatchScript(String name, byte[] content) {
        this.name = name;
        this.bytes = new String(content, ISO_8859_1);
        if (content.length > MAX_KIB * 1024) {
            throw refusal("is larger than " + MAX_KIB + " KiB: keep its data in another file");
        } else if (bytes.startsWith("\u00FF\u00FE") || bytes.startsWith("\u00FE\u00FF")) {
            throw refusal("is UTF-16: save it as UTF-8, without a byte-order mark");
        } else if (bytes.startsWith("\u00EF\u00BB\u00BF")) {
            throw refusal(
                    "begins with a byte-order mark, which hides its #! line: save it without one, or run dos2unix");
        } else if (!bytes.startsWith("#!") || bytes.indexOf('\0') >= 0) {
            throw refusal("is not a batch script: it must be text whose first line is such as #!/bin/bash");
        } else if (bytes.contains("\r\n")) {
            throw refusal("has DOS line breaks (CRLF), which a shell cannot run: save it with LF, or run dos2unix");
        }
    }

    static BatchScript read(String file) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            return read(file, in);
        } catch (NoSuchFileException | InvalidPathException missing) {
            throw CommandException.badInput(Text.printable(file) + ": no such file");
        } catch (AccessDeniedException forbidden) {
            throw CommandException.badInput(Text.printable(file) + ": permission denied");
        } catch (IOException failure) {
            throw unreadable(file, failure);
        }
    }

    static BatchScript read(String name, InputStream in) {
        try {
            return new BatchScript(name, in.readNBytes(MAX_KIB * 1024 + 1));
        } catch (IOException failure) {
            throw unreadable(name, failure);
        }
    }

    private static CommandException unreadable(String name, IOException failure) {
        return CommandException.badInput(Text.printable(name + " cannot be read: " + failure.getMessage()));
    }

    static BatchScript wrapping(String command) {
        return new BatchScript("--wrap", ("#!/bin/sh\n" + command + "\n").getBytes(UTF_8));
    }

    private static boolean isCommentOrBlank(String line) {
        return line.isBlank() || line.strip().startsWith("#");
    }

    String bytes() {
        return bytes;
    }

    /** Slurm would read these as directives too. */
    boolean hasOtherSchedulersLines() {
        return bytes.lines().takeWhile(BatchScript::isCommentOrBlank).anyMatch(OTHER_SCHEDULER.asMatchPredicate());
    }

    /** Adds a note on each line that looks like a directive, but that Slurm would not read. */
    SlurmOptions directives(List<String> notes) {
        var options = new SlurmOptions();
        String[] lines = new String(bytes.getBytes(ISO_8859_1), UTF_8).split("\n", -1);
        boolean inHeader = true;
        for (int index = 0; index < lines.length; index++) {
            String line = lines[index];
            String place = Text.printable(name) + ", line " + (index + 1) + ": ";
            inHeader &= isCommentOrBlank(line);
            if (inHeader && line.startsWith(DIRECTIVE)) {
                try {
                    Deque<String> words = words(line.substring(DIRECTIVE.length()));
                    while (!words.isEmpty()) {
                        options.take(words);
                    }
                } catch (CommandException bad) {
                    throw CommandException.badInput(place + bad.getMessage());
                }
            } else if (line.strip().startsWith(DIRECTIVE)) {
                notes.add(place + Text.printable(line.strip()) + " is ignored, as by Slurm: it "
                        + (inHeader ? "is indented" : "comes after the first command"));
            }
        }
        return options;
    }

    /** Quotes and backslashes work much as in a shell, nothing is expanded, and # begins a comment even inside a word. */
    private static Deque<String> words(String line) {
        Deque<String> words = new ArrayDeque<>();
        var word = new StringBuilder();
        boolean begun = false;
        boolean escaped = false;
        char quote = 0;
        for (int at = 0; at < line.length(); at++) {
            char next = line.charAt(at);
            if (!escaped && quote == 0 && next == '#') {
                break;
            } else if (!escaped && quote == 0 && Character.isWhitespace(next)) {
                if (begun) {
                    words.add(word.toString());
                }
                word.setLength(0);
                begun = false;
                continue;
            }
            begun = true;
            if (escaped) {
                word.append(next);
                escaped = false;
            } else if (next == '\\') {
                escaped = true;
            } else if (quote == 0 ? next == '"' || next == '\'' : next == quote) {
                quote = quote == 0 ? next : 0;
            } else {
                word.append(next);
            }
        }
        if (quote != 0) {
            throw CommandException.badInput("a quote is not closed");
        }
        if (begun) {
            words.add(word.toString());
        }
        return words;
    }

    private CommandException refusal(String problem) {
        return CommandException.badInput(Text.printable(name) + " " + problem);
    }
}
