package dev.weft.simulator.trace;

import dev.weft.tables.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;

/** Warns of signs that a trace is incomplete, or was not read as its user would expect. */
final class TraceNotes {
    private static final long HOUR_SECONDS = 3600;
    private static final long DAY_SECONDS = 24 * HOUR_SECONDS;

    private TraceNotes() {}

    static List<String> about(Header header, List<ParsedJob> jobs) {
        List<String> notes = new ArrayList<>();
        long noStart = jobs.stream().filter(parsed -> parsed.start().isEmpty()).count();
        if (header.has(JobColumn.START) && noStart > 0) {
            notes.add(String.format(
                    Locale.ROOT, "The actual waits are left out, because %,d of the jobs have no start.", noStart));
        }
        if (jobs.stream().anyMatch(TraceNotes::suggestsClockChange)) {
            notes.add("Some times are an hour out, or a job starts before it is submitted."
                    + " If the clocks changed during the trace, give --time-zone.");
        }
        onSome(
                        jobs,
                        parsed -> GpuCells.holdsMigSlices(parsed.row()),
                        "Each MIG slice is replayed as a whole GPU, which overstates the load")
                .ifPresent(notes::add);
        onSome(
                        jobs,
                        parsed -> parsed.job().gpuFraction() < 1,
                        "A fraction of a GPU shares one with its user's others under fast, and takes a whole one under the baselines")
                .ifPresent(notes::add);
        if (TraceFormat.isSacct(header)) {
            onSacct(header, jobs, notes);
        }
        return List.copyOf(notes);
    }

    private static Optional<String> onSome(List<ParsedJob> jobs, Predicate<ParsedJob> applies, String note) {
        List<ParsedJob> some = jobs.stream().filter(applies).toList();
        return some.stream()
                .findFirst()
                .map(first -> String.format(
                        Locale.ROOT, "%s: %,d of the jobs, as on line %d.", note, some.size(), first.line()));
    }

    private static void onSacct(Header header, List<ParsedJob> jobs, List<String> notes) {
        if (!header.has(JobColumn.ELIGIBLE) && header.has(JobColumn.START)) {
            notes.add("With no Eligible column, the actual waits include time spent on holds and dependencies.");
        }
        if (!header.has(JobColumn.STATE) && !header.has(JobColumn.END)) {
            notes.add("With no State or End column, jobs that were still running are taken to have ended.");
        }
        if (header.has(JobColumn.USER)
                && jobs.stream().map(parsed -> parsed.job().user()).distinct().count() == 1) {
            notes.add("All the jobs are one user's. Without --allusers, sacct hides the others.");
        }
        if (jobs.get(jobs.size() - 1).job().submit() - jobs.get(0).job().submit() < DAY_SECONDS) {
            notes.add("The jobs span less than a day. Without --starttime, sacct begins at midnight.");
        }
        if (looksTruncated(jobs)) {
            notes.add("Several jobs start together at the very beginning. sacct's --truncate does that, and shortens"
                    + " them: leave it out.");
        }
    }

    /**
     * With {@code --truncate}, sacct reports every job that was already running as starting when its time window
     * begins, which is on a whole minute.
     */
    private static boolean looksTruncated(List<ParsedJob> jobs) {
        long first = jobs.stream()
                .flatMapToLong(parsed -> parsed.start().stream())
                .min()
                .orElse(1);
        return first % 60 == 0
                && jobs.stream()
                                .filter(parsed -> parsed.start().orElse(-1) == first
                                        && parsed.job().submit() < first)
                                .count()
                        > 1;
    }

    private static boolean suggestsClockChange(ParsedJob parsed) {
        if (parsed.start().isEmpty()) {
            return false;
        }
        long start = parsed.start().getAsLong();
        long duration = parsed.job().duration();
        return start < parsed.job().submit()
                || (parsed.dated()
                        && Math.abs(parsed.end().orElse(start + duration) - start - duration) == HOUR_SECONDS);
    }
}
