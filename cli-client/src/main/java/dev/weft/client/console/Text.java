package dev.weft.client.console;

import java.util.regex.Pattern;

/** Makes users' text safe to show in a terminal. */
public final class Text {
    /** Controls (escape and newline too), line separators, and marks that reorder what is shown. */
    private static final Pattern UNSAFE =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{061C}\\x{200E}\\x{200F}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]");

    private static final Pattern NEEDS_NO_QUOTES = Pattern.compile("[\\w@%+=:,./-]+");

    private Text() {}

    /** Returns the text as one word that can be pasted into a shell. */
    public static String shellWord(String text) {
        return NEEDS_NO_QUOTES.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    /** Returns the text on one line, with {@code ?} for each character that a terminal would act on. */
    public static String printable(String text) {
        return UNSAFE.matcher(text).replaceAll("?");
    }
}
