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
        Header header = TraceFormat.header(text, options.columns());
        var skips = new SkippedRows();
        List<Row> rows = TraceFormat.rows(text, header, skips);
        checkPartitions(rows, options.partitions());
        var reader = new JobRowParser(header, rows, options);
        List<ParsedJob> jobs = new ArrayList<>();
        for (Row row : rows) {
            try {
                jobs.add(reader.read(row));
            } catch (UnusableRowException skipped) {
                skips.add(skipped.reason(), row.line(), String.valueOf(skipped.getMessage()));
            }
        }
        checkEnough(header, jobs, skips);
        checkOneClock(jobs);
        return trace(header, SubmissionOrder.of(jobs, header, skips), skips, options);
    }

    /** Dates are counted from the first submission. Plain seconds stay as they are. */
    private static Trace trace(Header header, List<ParsedJob> jobs, SkippedRows skips, ReadOptions options) {
        ParsedJob first = jobs.get(0);
        long origin = first.dated() ? first.job().submit() : 0;
        Map<String, Long> starts = new HashMap<>();
        for (ParsedJob parsed : jobs) {
            TraceJob job = parsed.job();
            parsed.start().ifPresent(start -> starts.put(job.id(), Math.max(start, job.submit()) - origin));
        }
        var requests = new ResourceRequests(header, jobs);
        return new Trace(
                requests.jobs().stream()
                        .map(job -> job.withIdAndSubmit(job.id(), job.submit() - origin))
                        .toList(),
                starts.size() == jobs.size() ? starts : Map.of(),
                first.dated() ? Instant.ofEpochSecond(origin).atZone(options.zone()) : null,
                skips.all(),
                Stream.concat(TraceNotes.about(header, jobs).stream(), requests.notes().stream())
                        .toList());
    }

    /** A misspelt name would otherwise drop its jobs unnoticed. */
    private static void checkPartitions(List<Row> rows, List<String> wanted) {
        for (String name : wanted) {
            if (rows.stream().flatMap(TraceFormat::partitions).noneMatch(name::equalsIgnoreCase)) {
                String known = rows.stream()
                        .flatMap(TraceFormat::partitions)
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
    private static void checkEnough(Header header, List<ParsedJob> jobs, SkippedRows skips) {
        if (!jobs.isEmpty() && skips.count(SkipReason.UNREADABLE) <= jobs.size()) {
            return;
        }
        if (skips.all().isEmpty()) {
            throw new BadInputException("there are no jobs below the header");
        }
        String reasons = skips.all().stream().map(TraceReader::wording).collect(Collectors.joining("; "));
        boolean noneHadGpus = TraceFormat.isSacct(header)
                && skips.count(SkipReason.NO_GPUS) > 0
                && jobs.size() + skips.count(SkipReason.NOT_ENDED) + skips.count(SkipReason.TOO_WIDE) == 0;
        throw new BadInputException((jobs.isEmpty() ? "no row is a job to replay. " : "most jobs cannot be read. ")
                + "Rows skipped: " + reasons
                + (noneHadGpus ? ". Slurm records GPUs only if AccountingStorageTRES lists gres/gpu" : ""));
    }

    private static String wording(Trace.Skipped skipped) {
        String count = String.format(
                Locale.ROOT, "%,d %s", skipped.rows(), skipped.reason().wording());
        return skipped.reason() == SkipReason.UNREADABLE || skipped.reason() == SkipReason.TOO_WIDE
                ? count + " (" + skipped.where() + ")"
                : count;
    }

    private static void checkOneClock(List<ParsedJob> jobs) {
        for (ParsedJob parsed : jobs) {
            if (parsed.dated() != jobs.get(0).dated()) {
                throw new BadInputException(
                        "lines %d and %d: one submission is a date and the other is seconds from the start"
                                .formatted(jobs.get(0).line(), parsed.line()));
            }
        }
    }
}
