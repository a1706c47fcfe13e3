package dev.weft.tables;

import java.util.List;
import java.util.Locale;

/** A column that a reader looks for. */
public interface Column {
    /** The names that it goes by, the proper one first. Of several in one file, the earliest in this list is used. */
    List<String> headings();

    /** Leaves letters and digits, so that {@code JobID}, {@code job_id} and {@code Job ID} are one heading. */
    static String normalize(String heading) {
        var normalized = new StringBuilder();
        heading.toLowerCase(Locale.ROOT)
                .codePoints()
                .filter(Character::isLetterOrDigit)
                .forEach(normalized::appendCodePoint);
        return normalized.toString();
    }
}
