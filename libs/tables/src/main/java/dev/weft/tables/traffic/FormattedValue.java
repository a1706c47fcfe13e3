package dev.weft.tables.traffic;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value as Grafana's formatted export writes it, such as {@code 1.25K req/s}.
 *
 * @param number the cell without its suffixes
 * @param factor what the number is multiplied by to give a count or, if {@code isRate}, requests per second
 */
record FormattedValue(String number, double factor, boolean isRate) {
    private static final Pattern SUFFIXES = Pattern.compile(
            "(?<=\\d) ?(?:(?<thousands>[kK])|(?<millions>Mil|M))? ?(?:(?:req|requests|ops|c)/(?:(?<second>s|sec)|(?<minute>m|min))|(?<rps>rps|reqps))?$");

    static FormattedValue of(String cell) {
        Matcher suffixes = SUFFIXES.matcher(cell);
        if (!suffixes.find()) {
            return new FormattedValue(cell, 1, false);
        }
        double factor = suffixes.group("thousands") != null ? 1e3 : suffixes.group("millions") != null ? 1e6 : 1;
        boolean perMinute = suffixes.group("minute") != null;
        return new FormattedValue(
                cell.substring(0, suffixes.start()),
                perMinute ? factor / 60 : factor,
                perMinute || suffixes.group("second") != null || suffixes.group("rps") != null);
    }
}
