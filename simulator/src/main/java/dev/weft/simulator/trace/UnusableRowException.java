package dev.weft.simulator.trace;

import dev.weft.tables.Column;
import dev.weft.tables.Row;

/** Thrown for a row that is skipped. The message gives details of the reason, and may be empty. */
final class UnusableRowException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final SkipReason reason;

    UnusableRowException(SkipReason reason, String detail) {
        // Most rows of a site's history may end here, so no stack trace is taken.
        super(detail, null, false, false);
        this.reason = reason;
    }

    static UnusableRowException unreadable(Row row, Column column, String expected) {
        return new UnusableRowException(SkipReason.UNREADABLE, row.quoted(column) + ", not " + expected);
    }

    SkipReason reason() {
        return reason;
    }
}
