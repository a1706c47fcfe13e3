package dev.weft.client.console;

/** What the {@code weft} script knows about the user's shell, and passes on. */
public final class LauncherScript {
    private LauncherScript() {}

    /** The program as the user typed it, so that a suggested command works when pasted. */
    public static String command() {
        return Text.shellWord(System.getProperty("weft.launcher", "weft"));
    }

    /** The terminal's width. A file or a pipe has no limit. */
    public static int columns() {
        int columns = Integer.getInteger("weft.columns", 0);
        return columns > 0 ? columns : Integer.MAX_VALUE;
    }
}
