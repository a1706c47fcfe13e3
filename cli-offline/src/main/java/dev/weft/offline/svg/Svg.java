package dev.weft.offline.svg;

import dev.weft.client.console.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Locale;

/** Writes SVG markup, or the HTML around it. Values are escaped, so they can never become markup. */
public final class Svg {
    private final StringBuilder markup = new StringBuilder();

    /** Appends a line, with each {@code %s} replaced by a number or by escaped text. */
    public void add(String template, Object... values) {
        markup.append(String.format(
                        Locale.ROOT,
                        template,
                        Arrays.stream(values).map(Svg::shown).toArray()))
                .append('\n');
    }

    private static String shown(Object value) {
        if (value instanceof Double number) {
            return BigDecimal.valueOf(number)
                    .setScale(2, RoundingMode.HALF_UP)
                    .stripTrailingZeros()
                    .toPlainString();
        }
        return Text.printable(value.toString())
                // XML also forbids half a surrogate pair, and these two non-characters.
                .replaceAll("[\\p{Cs}\\x{FFFE}\\x{FFFF}]", "?")
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;");
    }

    @Override
    public String toString() {
        return markup.toString();
    }
}
