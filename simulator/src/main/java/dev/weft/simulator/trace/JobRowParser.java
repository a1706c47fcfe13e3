package dev.weft.simulator.trace;

import dev.weft.forecasting.hours.Ending;
import dev.weft.tables.Header;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** Parses a row into a job, or says why the row is skipped. */
final class JobRowParser {
    /** The columns that show how the file writes numbers. */
    static final List<JobColumn> NUMERIC =
            List.of(JobColumn.SUBMIT, JobColumn.START, JobColumn.END, JobColumn.DURATION, JobColumn.GPUS);

    private static final Pattern SUCCEEDED =
            Pattern.compile("(?i)|(completed?|succeeded|success|pass|passed|finished|done)[+.]?");
    private static final Pattern FAILED = Pattern.compile("(?i)(fail(ed)?|error|out_of_me(mory)?)[+.]?");
    private static final Pattern TOTAL = Pattern.compile("(?i)((grand |sub)?totals?|sum|average):?");
    private static final Pattern UNDER_WAY = Pattern.compile("(?i)(running|suspended)\\b.*");

    private final Header header;
    private final boolean sacct;
    private final ReadOptions options;
    private final GpuCells gpuCells;
    private final DurationCells durations;
    private final TimeCells times;

    JobRowParser(Header header, List<Row> rows, ReadOptions options) {
        this.header = header;
        this.options = options;
        sacct = TraceFormat.isSacct(header);
        var numbers = new NumberParser(header, rows, NUMERIC);
        gpuCells = new GpuCells(numbers);
        durations = new DurationCells(header, JobColumn.DURATION, numbers);
        times = new TimeCells(header, rows, numbers, options.zone());
    }

    /** Throws {@link UnusableRowException} for a row to skip. */
    ParsedJob read(Row row) {
        skipIf(TOTAL.matcher(row.cell(JobColumn.ID)).matches(), SkipReason.TOTAL);
        skipIf(
                !options.partitions().isEmpty()
                        && TraceFormat.partitions(row)
                                .noneMatch(name -> options.partitions().stream().anyMatch(name::equalsIgnoreCase)),
                SkipReason.OTHER_PARTITION);
        if (row.cell(JobColumn.ID).isEmpty()) {
            throw UnusableRowException.unreadable(row, JobColumn.ID, "an id");
        }
        // With no ReqTRES, it is not known whether a job that never started asked for GPUs.
        boolean started = started(row);
        skipIf(!started && !row.has(JobColumn.REQUESTED), SkipReason.NEVER_STARTED);
        int gpus = gpuCells.count(row);
        skipIf(gpus == 0, SkipReason.NO_GPUS);
        skipIf(!started, SkipReason.NEVER_STARTED);
        skipIf(!ended(row), SkipReason.NOT_ENDED);
        if (sacct && gpus > options.clusterGpus()) {
            throw new UnusableRowException(
                    SkipReason.TOO_WIDE, "job %.60s has %d GPUs".formatted(row.cell(JobColumn.ID), gpus));
        }
        return parseJob(row, gpus);
    }

    private ParsedJob parseJob(Row row, int gpus) {
        long submit = times.seconds(row, JobColumn.SUBMIT, 0);
        OptionalLong start = seconds(row, JobColumn.START, submit);
        OptionalLong end = seconds(row, JobColumn.END, start.orElse(submit));
        // Until a held or dependent job is eligible, it is not waiting for GPUs.
        long eligible = sacct ? seconds(row, JobColumn.ELIGIBLE, submit).orElse(submit) : submit;
        var job = new TraceJob(
                row.cell(JobColumn.ID),
                Math.max(submit, Math.min(eligible, start.orElse(eligible))),
                Math.max(1, duration(row, start, end)),
                gpus,
                row.cell(JobColumn.USER),
                row.cell(JobColumn.QUEUE),
                row.cell(JobColumn.NAME),
                row.cell(JobColumn.TYPE),
                ending(row.cell(JobColumn.STATE)));
        return new ParsedJob(row, job.withGpuFraction(gpuCells.fraction(row, gpus)), times.isDated(row), start, end);
    }

    private static Ending ending(String state) {
        if (SUCCEEDED.matcher(state).matches()) {
            return Ending.SUCCEEDED;
        }
        return FAILED.matcher(state).matches() ? Ending.FAILED : Ending.CUT_SHORT;
    }

    /**
     * A stated duration is preferred to end minus start: it is right across a change of the clocks, and leaves out
     * suspensions.
     */
    private long duration(Row row, OptionalLong start, OptionalLong end) {
        if (row.has(JobColumn.DURATION) || start.isEmpty() || end.isEmpty()) {
            return durations.read(row);
        }
        if (end.getAsLong() < start.getAsLong()) {
            throw UnusableRowException.unreadable(row, JobColumn.END, "a time after the start");
        }
        return end.getAsLong() - start.getAsLong();
    }

    private OptionalLong seconds(Row row, JobColumn column, long notBefore) {
        return row.has(column) ? OptionalLong.of(times.seconds(row, column, notBefore)) : OptionalLong.empty();
    }

    private boolean started(Row row) {
        boolean noStart = header.has(JobColumn.START) && !row.has(JobColumn.START);
        if (!sacct) {
            return !noStart || row.has(JobColumn.DURATION);
        }
        boolean givenNothing = header.has(JobColumn.ALLOCATED) && !row.has(JobColumn.ALLOCATED);
        return !noStart && !givenNothing && !row.cell(JobColumn.STATE).equalsIgnoreCase("PENDING");
    }

    private boolean ended(Row row) {
        boolean noEnd = header.has(JobColumn.END) && !row.has(JobColumn.END);
        return sacct
                ? !noEnd && !UNDER_WAY.matcher(row.cell(JobColumn.STATE)).matches()
                : !noEnd || row.has(JobColumn.DURATION);
    }

    private static void skipIf(boolean applies, SkipReason reason) {
        if (applies) {
            throw new UnusableRowException(reason, "");
        }
    }
}
