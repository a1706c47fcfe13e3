package dev.weft.client.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.exec.ExecRequest.Terminal;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The user's terminal, set to pass every key on as it is typed. Java cannot do that, so stty does. */
public final class RawTerminal implements AutoCloseable {
    private static final int DEFAULT_ROWS = 24;
    private static final int DEFAULT_COLUMNS = 80;

    private final String settingsBefore = stty("-g");
    private final ExitHook onSignal = new ExitHook(this::restore);

    public RawTerminal() {
        stty("raw", "-echo");
    }

    /** Empty unless both standard input and standard output are a terminal. */
    public static Optional<Terminal> find() {
        if (start(new ProcessBuilder("sh", "-c", "[ -t 0 ] && [ -t 1 ]").inheritIO())
                        .onExit()
                        .join()
                        .exitValue()
                != 0) {
            return Optional.empty();
        }
        String size = stty("size");
        // A serial line or a pseudo-terminal may report no size.
        List<Integer> sides = size.matches("[1-9]\\d{0,3} [1-9]\\d{0,3}")
                ? Stream.of(size.split(" ")).map(Integer::valueOf).toList()
                : List.of(DEFAULT_ROWS, DEFAULT_COLUMNS);
        String type = requireNonNullElse(System.getenv("TERM"), "");
        return Optional.of(new Terminal(sides.get(0), sides.get(1), type.isBlank() ? "xterm" : type));
    }

    @Override
    public void close() {
        restore();
        onSignal.close();
    }

    private void restore() {
        stty(settingsBefore);
    }

    private static String stty(String... arguments) {
        var stty = new ProcessBuilder("stty").redirectInput(Redirect.INHERIT).redirectError(Redirect.DISCARD);
        stty.command().addAll(List.of(arguments));
        try {
            return new String(start(stty).onExit().join().getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    private static Process start(ProcessBuilder program) {
        try {
            return program.start();
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    private static CommandException unusable(IOException cause) {
        return CommandException.failed("cannot set up the terminal (" + cause.getMessage() + "): try --no-terminal");
    }
}
