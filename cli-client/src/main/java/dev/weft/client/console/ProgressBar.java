package dev.weft.client.console;

import dev.weft.contracts.json.ByteSizes;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** One line on standard error that is redrawn as a transfer goes on. It draws nothing unless that is a terminal. */
public final class ProgressBar implements AutoCloseable {

    private static final int WIDTH = 20;
    private static final int MAX_LABEL_CHARS = 30;
    private static final String CLEAR_LINE = "\r\u001B[K";

    private final PrintWriter err;
    private final boolean visible;
    private String drawn = "";

    public ProgressBar(PrintWriter err) {
        this(err, standardErrorIsTerminal());
    }

    ProgressBar(PrintWriter err, boolean visible) {
        this.err = err;
        this.visible = visible;
    }

    public void show(String label, long done, long total) {
        int percent = (int) (100 * Math.min(1, (double) done / Math.max(1, total)));
        String line = "%s [%s%s] %d%% of %s"
                .formatted(
                        Text.printable(label.substring(Math.max(0, label.length() - MAX_LABEL_CHARS))),
                        "#".repeat(percent * WIDTH / 100),
                        " ".repeat(WIDTH - percent * WIDTH / 100),
                        percent,
                        ByteSizes.format(total));
        if (visible && !line.equals(drawn)) {
            drawn = line;
            err.print(CLEAR_LINE + line);
            err.flush();
        }
    }

    /** Prints a line that stays. */
    public void note(String line) {
        close();
        err.println(line);
    }

    @Override
    public void close() {
        if (!drawn.isEmpty()) {
            drawn = "";
            err.print(CLEAR_LINE);
            err.flush();
        }
    }

    /** The JDK has a console only if standard output is a terminal too, which it is not in {@code id=$(weft submit)}. */
    @SuppressWarnings("SystemConsoleNull") // It is null in Java 17, unless both streams are a terminal.
    private static boolean standardErrorIsTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException notLinux) {
            return System.console() != null;
        }
    }
}
