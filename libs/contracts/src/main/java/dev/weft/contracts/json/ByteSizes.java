package dev.weft.contracts.json;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes an amount of memory, such as {@code 32G}. As in Slurm and Docker, every unit is a power of 1024. */
public final class ByteSizes {
    private static final String UNITS = "KMGT";
    private static final Pattern SIZE = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,6})?) ?([KMGT])I?B?");

    private ByteSizes() {}

    /** Empty without a unit, since Slurm takes a bare number for megabytes and Kubernetes for bytes. */
    public static OptionalLong parse(String text) {
        Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
        return size.matches()
                ? OptionalLong.of(new BigDecimal(size.group(1))
                        .multiply(BigDecimal.valueOf(bytesIn(UNITS.indexOf(size.group(2)))))
                        .longValue())
                : OptionalLong.empty();
    }

    /** In the largest unit that it fills, to one decimal place. */
    public static String format(long bytes) {
        if (bytes == 0) {
            return "0";
        }
        if (bytes < bytesIn(0)) {
            return bytes + "B";
        }
        int unit = UNITS.length() - 1;
        while (unit > 0 && bytes < bytesIn(unit)) {
            unit--;
        }
        return String.format(Locale.ROOT, "%.1f", (double) bytes / bytesIn(unit))
                        .replace(".0", "")
                + UNITS.charAt(unit);
    }

    private static long bytesIn(int unit) {
        return 1L << (10 * (unit + 1));
    }
}
