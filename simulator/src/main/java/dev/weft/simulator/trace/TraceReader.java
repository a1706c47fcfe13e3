package dev.weft.simulator.trace;

import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.tables.Header;
import dev.weft.tables.Row;
import dev.weft.tables.TableText;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a trace: CSV with a row for each job, or the output of Slurm's {@code sacct --parsable2}. */
public final class TraceReader {
    private static final int MAX_PARTITIONS_LISTED = 20;

    private TraceReader() {}

    public static Trace read(Path file, ReadOptions options) {
        String text = TableText.decode(InputFile.read(file, TableText.MAX_MEBIBYTES));
        Header header = Form.header(text, options.columns());
        var skips = new Skips();
        List<Row> rows = Form.rows(text, header, skips);
        checkPartitions(rows, options.partitions());
        var reader = new JobRows(header, rows, options);
        List<Sighting> jobs = new ArrayList<>();
        for (Row row : rows) {
            try {
                jobs.add(reader.read(row));
            } catch (Unusable skipped) {
                skips.add(skipped.reason(), row.line(), String.valueOf(skipped.getMessage()));
            }
        }
        checkEnough(header, jobs, skips);
        checkOneClock(jobs);
        return trace(header, Arrivals.of(jobs, header, skips), skips, options);
    }

    /** Dates are counted from the first submission. Plain seconds stay as they are. */
    private static Trace trace(Header header, List<Sighting> jobs, Skips skips, ReadOptions options) {
        Sighting first = jobs.get(0);
        long origin = first.dated() ? first.job().submit() : 0;
        Map<String, Long> starts = new HashMap<>();
        for (Sighting seen : jobs) {
            TraceJob job = seen.job();
            seen.start().ifPresent(start -> starts.put(job.id(), Math.max(start, job.submit()) - origin));
        }
        var requests = new Requests(header, jobs);
        return new Trace(
                requests.jobs().stream()
                        .map(job -> job.as(job.id(), job.submit() - origin))
                        .toList(),
                starts.size() == jobs.size() ? starts : Map.of(),
                first.dated() ? Instant.ofEpochSecond(origin).atZone(options.zone()) : null,
                skips.all(),
                Stream.concat(Notes.on(header, jobs).stream(), requests.notes().stream())
                        .toList());
    }

    /** A misspelt name would otherwise drop its jobs unnoticed. */
    private static void checkPartitions(List<Row> rows, List<String> wanted) {
        for (String name : wanted) {
            if (rows.stream().flatMap(Form::partitions).noneMatch(name::equalsIgnoreCase)) {
                String known = rows.stream()
                        .flatMap(Form::partitions)
                        .filter(partition -> !partition.isEmpty() && !partition.contains(","))
                        .distinct()
                        .sorted()
                        .limit(MAX_PARTITIONS_LISTED)
                        .map("%.60s"::formatted)
                        .collect(Collectors.joining(", "));
                throw new BadInputException("no job is in the partition " + name + "; the file "
                        + (known.isEmpty() ? "names no partition or queue" : "has " + known));
            }
        }
    }

    /** If most jobs cannot be read, the fault is in the file's form, and the rest are no fair sample. */
    private static void checkEnough(Header header, List<Sighting> jobs, Skips skips) {
        if (!jobs.isEmpty() && skips.count(Skip.UNREADABLE) <= jobs.size()) {
            return;
        }
        if (skips.all().isEmpty()) {
            throw new BadInputException("there are no jobs below the header");
        }
        String reasons = skips.all().stream().map(TraceReader::wording).collect(Collectors.joining("; "));
        boolean noneHadGpus = Form.isSacct(header)
                && skips.count(Skip.NO_GPUS) > 0
                && jobs.size() + skips.count(Skip.NOT_ENDED) + skips.count(Skip.TOO_WIDE) == 0;
        throw new BadInputException((jobs.isEmpty() ? "no row is a job to replay. " : "most jobs cannot be read. ")
                + "Rows skipped: " + reasons
                + (noneHadGpus ? ". Slurm records GPUs only if AccountingStorageTRES lists gres/gpu" : ""));
    }

    private static String wording(Trace.Skipped skipped) {
        String count = String.format(
                Locale.ROOT, "%,d %s", skipped.rows(), skipped.reason().wording());
        return skipped.reason() == Skip.UNREADABLE || skipped.reason() == Skip.TOO_WIDE
                ? count + " (" + skipped.where() + ")"
                : count;
    }

    private static void checkOneClock(List<Sighting> jobs) {
        for (Sighting seen : jobs) {
            if (seen.dated() != jobs.get(0).dated()) {
                throw new BadInputException(
                        "lines %d and %d: one submission is a date and the other is seconds from the start"
                                .formatted(jobs.get(0).line(), seen.line()));
            }
        }
    }
}
