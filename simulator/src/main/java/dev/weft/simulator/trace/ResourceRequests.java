package dev.weft.simulator.trace;

import dev.weft.contracts.input.BadInputException;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.tables.Header;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds to each job what it asked of the scheduler: a range of GPUs, a priority and a time limit. A job can be replayed
 * without these, so an unusable cell only causes a note.
 */
final class ResourceRequests {
    static final List<JobColumn> COLUMNS =
            List.of(JobColumn.MIN_GPUS, JobColumn.MAX_GPUS, JobColumn.PRIORITY, JobColumn.TIME_LIMIT);

    /**
     * Slurm checks limits only at intervals, and waits before it kills, so jobs overrun them a little. A longer overrun
     * means that the limit was not enforced.
     */
    private static final Duration MAX_OVERRUN = Duration.ofMinutes(5);

    private static final Pattern NO_LIMIT = Pattern.compile("(?i)unlimited|partition_limit|inf(inite|inity)?|-1");
    private static final Pattern PRIORITY = Pattern.compile("\\+?0*(10|[1-9])([.,]0{1,2})?");

    /** How many jobs a note is about, and the line and fault of the first. */
    private record Affected(int jobs, String example) {}

    private final Header header;
    private final GpuCells gpuCells;
    private final DurationCells limits;
    private final List<TraceJob> jobs;
    private final List<String> columnNotes = new ArrayList<>();
    private final Map<String, Affected> jobNotes = new LinkedHashMap<>();

    ResourceRequests(Header header, List<ParsedJob> parsedJobs) {
        this.header = header;
        List<Row> rows = parsedJobs.stream().map(ParsedJob::row).toList();
        var numbers = new NumberParser(
                header,
                rows,
                Stream.concat(JobRowParser.NUMERIC.stream(), COLUMNS.stream()).toList());
        gpuCells = new GpuCells(numbers);
        limits = new DurationCells(header, JobColumn.TIME_LIMIT, numbers);
        boolean ranges = isSingle(JobColumn.MIN_GPUS) && isSingle(JobColumn.MAX_GPUS);
        boolean priorities = isSingle(JobColumn.PRIORITY) && hasWeftPriorities(rows);
        boolean limited = isSingle(JobColumn.TIME_LIMIT);
        jobs = parsedJobs.stream()
                .map(parsed -> parsed.job()
                        .withRequests(
                                ranges ? range(parsed) : parsed.job().range(),
                                priorities ? priority(parsed.row()) : TraceJob.DEFAULT_PRIORITY,
                                limited ? timeLimit(parsed) : null))
                .toList();
    }

    List<TraceJob> jobs() {
        return jobs;
    }

    List<String> notes() {
        List<String> notes = new ArrayList<>(columnNotes);
        jobNotes.forEach((note, affected) -> notes.add(String.format(
                Locale.ROOT, "%s: %,d of the jobs, as on %s.", note, affected.jobs(), affected.example())));
        return notes;
    }

    /** sacct prints a field as often as it is asked for, with the same values. */
    private boolean isSingle(JobColumn column) {
        boolean twice = header.hasTwice(column) && !TraceFormat.isSacct(header);
        if (twice) {
            columnNotes.add("There are two columns named " + header.heading(column) + ", so neither is used.");
        }
        return !twice;
    }

    /** If any priority is outside 1 to 10, the column is on another scale, and none of its values is used. */
    private boolean hasWeftPriorities(List<Row> rows) {
        if (header.has(JobColumn.PRIORITY) && TraceFormat.isSacct(header)) {
            columnNotes.add(
                    "Every job has priority 5. Slurm's Priority is left out: Slurm computes it from a job's age,"
                            + " size and fair share, which Weft weighs for itself.");
            return false;
        }
        Optional<Row> offScale = rows.stream()
                .filter(row -> row.has(JobColumn.PRIORITY)
                        && !PRIORITY.matcher(row.cell(JobColumn.PRIORITY)).matches())
                .findFirst();
        offScale.ifPresent(row -> columnNotes.add(
                "Every job has priority 5, because the priorities are not all whole numbers from 1 to 10 (line %d: %s)."
                        .formatted(row.line(), row.quoted(JobColumn.PRIORITY))));
        return offScale.isEmpty();
    }

    private static int priority(Row row) {
        return row.has(JobColumn.PRIORITY)
                ? Integer.parseInt(
                        PRIORITY.matcher(row.cell(JobColumn.PRIORITY)).replaceFirst("$1"))
                : TraceJob.DEFAULT_PRIORITY;
    }

    private GpuRange range(ParsedJob parsed) {
        return readOrNote(
                        parsed.row(),
                        () -> gpuCells.range(parsed.row(), parsed.job().gpus()),
                        "A GPU range that cannot be used is replaced by the job's count")
                .orElse(parsed.job().range());
    }

    /**
     * A limit that the job far overran is dropped. Raising it to the duration would reveal that duration to the
     * scheduler.
     */
    private @Nullable Duration timeLimit(ParsedJob parsed) {
        Row row = parsed.row();
        if (!row.has(JobColumn.TIME_LIMIT)
                || NO_LIMIT.matcher(row.cell(JobColumn.TIME_LIMIT)).matches()) {
            return null;
        }
        long limit = readOrNote(row, () -> limits.read(row), "A time limit that cannot be read is left out")
                .orElse(0L);
        long duration = parsed.job().duration();
        if (limit == 0) {
            return null;
        }
        if (duration <= limit) {
            return Duration.ofSeconds(limit);
        }
        String example =
                String.format(Locale.ROOT, "line %d: it ran %,d s with a limit of %,d s", row.line(), duration, limit);
        if (duration - limit <= MAX_OVERRUN.toSeconds()) {
            note(
                    "A time limit that was overrun by up to " + MAX_OVERRUN.toMinutes()
                            + " minutes is raised to the run",
                    example);
            return Duration.ofSeconds(duration);
        }
        note(
                "A time limit that was overrun by more than " + MAX_OVERRUN.toMinutes() + " minutes is left out",
                example + (limits.countsSeconds() ? ". Name a column of minutes time_limit_minutes" : ""));
        return null;
    }

    private <T> Optional<T> readOrNote(Row row, Supplier<T> reading, String otherwise) {
        try {
            return Optional.of(reading.get());
        } catch (UnusableRowException unreadable) {
            note(otherwise, "line " + row.line() + ": " + unreadable.getMessage());
        } catch (BadInputException ambiguous) {
            note(otherwise, String.valueOf(ambiguous.getMessage()));
        }
        return Optional.empty();
    }

    private void note(String note, String example) {
        jobNotes.merge(
                note, new Affected(1, example), (known, next) -> new Affected(known.jobs() + 1, known.example()));
    }
}
