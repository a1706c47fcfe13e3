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
 * without them, so a cell that cannot be used costs a note, and never the job or the file.
 */
final class Requests {
    static final List<JobColumn> COLUMNS =
            List.of(JobColumn.MIN_GPUS, JobColumn.MAX_GPUS, JobColumn.PRIORITY, JobColumn.TIME_LIMIT);

    /** Slurm checks limits at intervals, and then waits before it kills. A longer overrun was not being stopped. */
    private static final Duration STOPPING = Duration.ofMinutes(5);

    private static final Pattern NO_LIMIT = Pattern.compile("(?i)unlimited|partition_limit|inf(inite|inity)?|-1");
    private static final Pattern PRIORITY = Pattern.compile("\\+?0*(10|[1-9])([.,]0{1,2})?");

    /** The jobs that one note is about, and the line of one of them with its fault. */
    private record Affected(int jobs, String example) {}

    private final Header header;
    private final GpuCells gpuCells;
    private final Lengths limits;
    private final List<TraceJob> jobs;
    private final List<String> onColumns = new ArrayList<>();
    private final Map<String, Affected> onJobs = new LinkedHashMap<>();

    Requests(Header header, List<Sighting> sightings) {
        this.header = header;
        List<Row> rows = sightings.stream().map(Sighting::row).toList();
        var numbers = new NumberParser(
                header,
                rows,
                Stream.concat(JobRows.NUMERIC.stream(), COLUMNS.stream()).toList());
        gpuCells = new GpuCells(numbers);
        limits = new Lengths(header, JobColumn.TIME_LIMIT, numbers);
        boolean ranges = isSingle(JobColumn.MIN_GPUS) && isSingle(JobColumn.MAX_GPUS);
        boolean priorities = isSingle(JobColumn.PRIORITY) && hasWeftPriorities(rows);
        boolean limited = isSingle(JobColumn.TIME_LIMIT);
        jobs = sightings.stream()
                .map(seen -> seen.job()
                        .asking(
                                ranges ? range(seen) : seen.job().range(),
                                priorities ? priority(seen.row()) : TraceJob.DEFAULT_PRIORITY,
                                limited ? timeLimit(seen) : null))
                .toList();
    }

    List<TraceJob> jobs() {
        return jobs;
    }

    List<String> notes() {
        List<String> notes = new ArrayList<>(onColumns);
        onJobs.forEach((note, affected) -> notes.add(String.format(
                Locale.ROOT, "%s: %,d of the jobs, as on %s.", note, affected.jobs(), affected.example())));
        return notes;
    }

    /** sacct prints a field as often as it is asked for, with the same values. */
    private boolean isSingle(JobColumn column) {
        boolean twice = header.hasTwice(column) && !Form.isSacct(header);
        if (twice) {
            onColumns.add("There are two columns named " + header.heading(column) + ", so neither is used.");
        }
        return !twice;
    }

    /** One value off the scale shows that the others, too, may mean something else. */
    private boolean hasWeftPriorities(List<Row> rows) {
        if (header.has(JobColumn.PRIORITY) && Form.isSacct(header)) {
            onColumns.add("Every job has priority 5. Slurm's Priority is left out: Slurm computes it from a job's age,"
                    + " size and fair share, which Weft weighs for itself.");
            return false;
        }
        Optional<Row> offScale = rows.stream()
                .filter(row -> row.has(JobColumn.PRIORITY)
                        && !PRIORITY.matcher(row.cell(JobColumn.PRIORITY)).matches())
                .findFirst();
        offScale.ifPresent(row -> onColumns.add(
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

    private GpuRange range(Sighting seen) {
        return attempt(
                        seen.row(),
                        () -> gpuCells.range(seen.row(), seen.job().gpus()),
                        "A GPU range that cannot be used is replaced by the job's count")
                .orElse(seen.job().range());
    }

    /** Raising every limit that is too short would tell the scheduler those jobs' durations. */
    private @Nullable Duration timeLimit(Sighting seen) {
        Row row = seen.row();
        if (!row.has(JobColumn.TIME_LIMIT)
                || NO_LIMIT.matcher(row.cell(JobColumn.TIME_LIMIT)).matches()) {
            return null;
        }
        long limit = attempt(row, () -> limits.read(row), "A time limit that cannot be read is left out")
                .orElse(0L);
        long duration = seen.job().duration();
        if (limit == 0) {
            return null;
        }
        if (duration <= limit) {
            return Duration.ofSeconds(limit);
        }
        String example =
                String.format(Locale.ROOT, "line %d: it ran %,d s with a limit of %,d s", row.line(), duration, limit);
        if (duration - limit <= STOPPING.toSeconds()) {
            note(
                    "A time limit that was overrun by up to " + STOPPING.toMinutes() + " minutes is raised to the run",
                    example);
            return Duration.ofSeconds(duration);
        }
        note(
                "A time limit that was overrun by more than " + STOPPING.toMinutes() + " minutes is left out",
                example + (limits.countsSeconds() ? ". Name a column of minutes time_limit_minutes" : ""));
        return null;
    }

    private <T> Optional<T> attempt(Row row, Supplier<T> reading, String otherwise) {
        try {
            return Optional.of(reading.get());
        } catch (Unusable unreadable) {
            note(otherwise, "line " + row.line() + ": " + unreadable.getMessage());
        } catch (BadInputException ambiguous) {
            note(otherwise, String.valueOf(ambiguous.getMessage()));
        }
        return Optional.empty();
    }

    private void note(String note, String example) {
        onJobs.merge(note, new Affected(1, example), (known, next) -> new Affected(known.jobs() + 1, known.example()));
    }
}
