package dev.weft.client.picture;

import dev.weft.client.console.Text;

/** Fits users' text to a width, counted in code points. */
public final class Labels {
    private Labels() {}

    public static int width(String text) {
        return text.codePointCount(0, text.length());
    }

    /** The text made printable, then padded or cut to exactly {@code width}, which is at least 1. */
    public static String fit(String text, int width) {
        String safe = Text.printable(text);
        return width(safe) <= width
                ? safe + " ".repeat(width - width(safe))
                : safe.substring(0, safe.offsetByCodePoints(0, width - 1)) + "…";
    }
}
