package dev.weft.simulator.trace;

import dev.weft.tables.Column;
import dev.weft.tables.Row;

/** A row is not a job to replay. The message adds to the reason, and may be empty. */
final class Unusable extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Skip reason;

    Unusable(Skip reason, String detail) {
        // Most rows of a site's history may end here, so no stack trace is taken.
        super(detail, null, false, false);
        this.reason = reason;
    }

    static Unusable unreadable(Row row, Column column, String expected) {
        return new Unusable(Skip.UNREADABLE, row.quoted(column) + ", not " + expected);
    }

    Skip reason() {
        return reason;
    }
}
