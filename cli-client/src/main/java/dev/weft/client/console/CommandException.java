package dev.weft.client.console;

import java.nio.file.Path;

/** Ends a command with one line on standard error, and no stack trace. */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int exitCode;

    private CommandException(int exitCode, String message) {
        super(message);
        this.exitCode = exitCode;
    }

    /** The user can fix this by changing the arguments or the input. Exits with 2. */
    public static CommandException badInput(String message) {
        return new CommandException(2, message);
    }

    /** Bad input in a file. The message is made printable, because the cause may quote the file. Exits with 2. */
    public static CommandException badFile(Path file, RuntimeException cause) {
        return badInput(
                Text.printable((file.toString().equals("-") ? "standard input" : file) + ": " + cause.getMessage()));
    }

    /** The input was valid, but the work could not be done. Exits with 1. */
    public static CommandException failed(String message) {
        return new CommandException(1, message);
    }

    public int exitCode() {
        return exitCode;
    }
}
