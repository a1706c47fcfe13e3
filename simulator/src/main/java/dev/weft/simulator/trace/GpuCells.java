package dev.weft.simulator.trace;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.tables.NumberParser;
import dev.weft.tables.Row;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads how many GPUs a row's job ran on, and how many it could have used. Throws {@link UnusableRowException} for a bad cell. */
final class GpuCells {
    private static final int MAX_GPUS = 1 << 20;

    /** Matches the GPU counts in a TRES list, but not {@code gres/gpumem} or {@code gres/gpuutil}. */
    private static final Pattern GPU_TRES = Pattern.compile("(?:^|,)gres/gpu(:[^=,]*)?=(\\d{1,9})(?=,|$)");

    /** The type of a MIG slice holds its profile, as in {@code a100_3g.20gb}, unless the site just calls it mig. */
    private static final Pattern MIG_TRES = Pattern.compile("(?i)gres/gpu:[^=,]*(\\dg[._]\\d+gb|mig)[^=,]*=0*[1-9]");

    private static final Pattern UNDER_A_THOUSAND = Pattern.compile("([1-9]\\d{0,2})([.,]0{1,2})?");

    /** Word processors and spreadsheets turn a hyphen into other dashes. */
    private static final Pattern RANGE = Pattern.compile("(?i)(\\d{1,9}) ?(?:[\\p{Pd}−]|\\.\\.|to) ?(\\d{1,9})");

    private final NumberParser numbers;

    GpuCells(NumberParser numbers) {
        this.numbers = numbers;
    }

    /** Where the row gives only a range, its minimum. */
    int count(Row row) {
        if (TraceFormat.isSacct(row.header())) {
            return tresGpus(row);
        }
        boolean onlyMinimum =
                !row.header().has(JobColumn.GPUS) || (!row.has(JobColumn.GPUS) && row.has(JobColumn.MIN_GPUS));
        return onlyMinimum ? whole(row, JobColumn.MIN_GPUS) : ofGpusCell(row).min();
    }

    /** A range in the {@code gpus} cell comes first. A bound that the row lacks is {@code count}. */
    GpuRange range(Row row, int count) {
        if (RANGE.matcher(row.cell(JobColumn.GPUS)).matches()) {
            return ofGpusCell(row);
        }
        int min = row.has(JobColumn.MIN_GPUS) ? whole(row, JobColumn.MIN_GPUS) : count;
        int max = row.has(JobColumn.MAX_GPUS) ? whole(row, JobColumn.MAX_GPUS) : count;
        if (min < 1 || min > count) {
            throw UnusableRowException.unreadable(row, JobColumn.MIN_GPUS, "from 1 to the job's " + count);
        }
        if (max < count) {
            throw UnusableRowException.unreadable(row, JobColumn.MAX_GPUS, "at least the job's " + count);
        }
        return new GpuRange(min, max);
    }

    static boolean holdsMigSlices(Row row) {
        return MIG_TRES.matcher(tres(row)).find();
    }

    /** The part of one GPU that the row gives, as a count below 1 or in {@code gpu_milli}, or else 1. */
    double fraction(Row row, int count) {
        if (count != 1
                || TraceFormat.isSacct(row.header())
                || RANGE.matcher(row.cell(JobColumn.GPUS)).matches()) {
            return 1;
        }
        Matcher thousandths = UNDER_A_THOUSAND.matcher(row.cell(JobColumn.GPU_MILLI));
        if (thousandths.matches()) {
            return Integer.parseInt(thousandths.group(1)) / 1000.0;
        }
        return isFraction(row) ? numbers.read(row, JobColumn.GPUS).orElseThrow() : 1;
    }

    private boolean isFraction(Row row) {
        double gpus =
                row.has(JobColumn.GPUS) ? numbers.read(row, JobColumn.GPUS).orElse(1) : 1;
        return gpus > 0 && gpus < 1;
    }

    private static String tres(Row row) {
        return row.cell(row.has(JobColumn.ALLOCATED) ? JobColumn.ALLOCATED : JobColumn.REQUESTED);
    }

    private GpuRange ofGpusCell(Row row) {
        Matcher bounds = RANGE.matcher(row.cell(JobColumn.GPUS));
        if (!bounds.matches()) {
            return GpuRange.exactly(isFraction(row) ? 1 : whole(row, JobColumn.GPUS));
        }
        var range = new GpuRange(Integer.parseInt(bounds.group(1)), Integer.parseInt(bounds.group(2)));
        if (range.min() < 1 || range.min() > range.max() || range.max() > MAX_GPUS) {
            throw UnusableRowException.unreadable(row, JobColumn.GPUS, "a rising range within 1-" + MAX_GPUS);
        }
        return range;
    }

    private int whole(Row row, JobColumn column) {
        double gpus = numbers.read(row, column).orElse(-1);
        if (gpus < 0 || gpus > MAX_GPUS || gpus != Math.rint(gpus)) {
            throw UnusableRowException.unreadable(row, column, "a whole number up to " + MAX_GPUS);
        }
        return (int) gpus;
    }

    /** Slurm's untyped count, if present, is the total. Otherwise the counts of the GPU types are added up. */
    private static int tresGpus(Row row) {
        Matcher gpus = GPU_TRES.matcher(tres(row));
        int typed = 0;
        while (gpus.find()) {
            int count = Math.min(MAX_GPUS, Integer.parseInt(gpus.group(2)));
            if (gpus.group(1) == null) {
                return count;
            }
            typed = Math.min(MAX_GPUS, typed + count);
        }
        return typed;
    }
}
