package dev.weft.simulator.trace;

import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's history, as read from a file.
 *
 * @param jobs in the order of submission, and at least one
 * @param starts the second at which each job really started, by its id; empty unless the file says so for all
 * @param origin the date of second 0, if the file has dates
 * @param notes sentences on how the file was read, and on signs that it is not the whole history
 */
public record Trace(
        List<TraceJob> jobs,
        Map<String, Long> starts,
        @Nullable ZonedDateTime origin,
        List<Skipped> skipped,
        List<String> notes) {
    /** The rows left out for one reason, with the line of the first and, if there is more to say, its fault. */
    public record Skipped(SkipReason reason, int rows, long line, String detail) {
        public String where() {
            return (rows > 1 ? "first on line " : "line ") + line + (detail.isEmpty() ? "" : ": " + detail);
        }
    }

    public int skippedRows() {
        return skipped.stream().mapToInt(Skipped::rows).sum();
    }
}
