package dev.weft.simulator.trace;

import dev.weft.tables.Row;
import java.util.OptionalLong;

/**
 * A job as one row gives it. Its times are on the file's own clock, and its id may not be unique.
 *
 * @param dated whether that clock counts from 1970
 * @param start when it really started, if the row says
 * @param end when it really ended, likewise
 */
record ParsedJob(Row row, TraceJob job, boolean dated, OptionalLong start, OptionalLong end) {
    long line() {
        return row.line();
    }
}
