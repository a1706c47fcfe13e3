package dev.weft.client.console;

/** Something to do if Ctrl-C, SIGTERM or SIGHUP ends the command before this is closed. */
public final class ExitHook implements AutoCloseable {
    private final Thread hook;

    public ExitHook(Runnable action) {
        hook = new Thread(action, "exit-hook");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The JVM is already shutting down, and runs the action.
        }
    }
}
