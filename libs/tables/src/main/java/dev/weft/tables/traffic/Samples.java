package dev.weft.tables.traffic;

import dev.weft.contracts.services.TrafficRow;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A file's values at the file's own step, and their conversion to the forecaster's rows of 10 minutes. */
final class Samples {
    private static final long ROW_SECONDS = TrafficRow.LENGTH.toSeconds();
    private static final Duration MAX_SPAN = Duration.ofDays(3660);

    /** Longer steps would hide the daily peak, which is what GPUs are kept for. */
    private static final Duration MAX_STEP = Duration.ofHours(6);

    /** A scrape or a cron job may be late by this share of the step. */
    private static final double JITTER = 0.1;

    /** Fewer values than this may all rise by chance. */
    private static final int MIN_SAMPLES_OF_A_COUNTER = 24;

    /** Fewer gaps than this may be equal by chance. */
    private static final int MIN_GAPS_OF_A_STEP = 3;

    /** One row of the file. It stands for the step that begins at its time. */
    record Sample(Instant time, double value, @Nullable Double concurrency) {}

    private final List<Sample> samples;
    private final long stepSeconds;

    /** @param samples at least one, in order of time */
    Samples(List<Sample> samples) {
        this.samples = samples;
        if (span().compareTo(MAX_SPAN) > 0) {
            throw refusal("the rows span more than " + MAX_SPAN.toDays() + " days");
        }
        long commonestGap = commonestGap();
        boolean regular = firstOffStep(commonestGap) < 0;
        stepSeconds = !regular && areSparseRowsOfTenMinutes(commonestGap) ? ROW_SECONDS : commonestGap;
    }

    /**
     * Rows of 10 minutes may be so sparse that another gap is the commonest. A file that keeps to a longer step, but for a stray row,
     * must not pass for them: its counts would come out several times too high.
     */
    private boolean areSparseRowsOfTenMinutes(long commonestGap) {
        long keepingToIt = IntStream.range(1, samples.size())
                .filter(index -> Math.abs(gap(index) - commonestGap) <= JITTER * commonestGap)
                .count();
        boolean hasLongerStep = commonestGap > ROW_SECONDS * (1 + JITTER)
                && keepingToIt >= MIN_GAPS_OF_A_STEP
                && keepingToIt >= (firstOffStep(ROW_SECONDS) < 0 ? 0.75 : 0.5) * (samples.size() - 1);
        return hasOneSampleInEachRow() && !hasLongerStep;
    }

    boolean areTenMinutesApart() {
        return stepSeconds == ROW_SECONDS && hasOneSampleInEachRow();
    }

    Duration step() {
        return Duration.ofSeconds(stepSeconds);
    }

    /** The first time that is not a whole number of steps after the one before it, if there is one. */
    @Nullable
    Instant firstOffStep() {
        int index = areTenMinutesApart() ? -1 : firstOffStep(stepSeconds);
        return index < 0 ? null : samples.get(index).time();
    }

    /** Traffic falls at least once a day, and a running total only when its server restarts. */
    boolean lookCumulative() {
        long rises = IntStream.range(1, samples.size())
                .filter(index -> change(index) > 0)
                .count();
        long falls = IntStream.range(1, samples.size())
                .filter(index -> change(index) < 0)
                .count();
        return samples.size() >= MIN_SAMPLES_OF_A_COUNTER && rises > samples.size() / 2 && falls <= span().toDays() / 3;
    }

    boolean areWholeNumbers() {
        return samples.stream().allMatch(sample -> sample.value() % 1 == 0);
    }

    List<TrafficRow> toRows(TrafficValues values) {
        if (step().compareTo(MAX_STEP) > 0) {
            throw refusal("rows must be at most " + MAX_STEP.toHours() + " hours apart, and most of these are "
                    + step().toMinutes() + " minutes");
        }
        List<Sample> counts = values == TrafficValues.CUMULATIVE ? increases() : samples;
        double perStep = switch (values) {
            case PER_SECOND -> (double) stepSeconds;
            case PER_MINUTE -> stepSeconds / 60.0;
            case COUNTS, CUMULATIVE -> 1;
        };
        List<TrafficRow> rows = areTenMinutesApart()
                ? counts.stream()
                        .map(count -> new TrafficRow(count.time(), count.value() * perStep, count.concurrency()))
                        .toList()
                : resample(
                        counts,
                        perStep,
                        values == TrafficValues.COUNTS ? ROW_SECONDS : Math.min(stepSeconds, ROW_SECONDS));
        if (rows.isEmpty()) {
            throw refusal(
                    "there are too few rows to give the requests of any 10 minutes; if idle steps are left out, add them as zeros");
        }
        return rows;
    }

    /** The increase of a running total over each step. It is unknown across a gap or a restart, which become gaps. */
    private List<Sample> increases() {
        return IntStream.range(1, samples.size())
                .filter(index -> change(index) >= 0 && Math.round((double) gap(index) / stepSeconds) == 1)
                .mapToObj(index -> new Sample(
                        samples.get(index - 1).time(),
                        change(index),
                        samples.get(index - 1).concurrency()))
                .toList();
    }

    /**
     * Shares each sample among the rows that its step overlaps. A row that is covered in part is scaled up, or becomes a gap if less than
     * half of {@code wantedSeconds} is covered. Counts need half of the row, since an export may leave out the steps whose count is zero.
     */
    private List<TrafficRow> resample(List<Sample> counts, double perStep, long wantedSeconds) {
        NavigableMap<Long, RowSums> sums = new TreeMap<>();
        for (Sample count : counts) {
            long from = count.time().getEpochSecond();
            long to = from + stepSeconds;
            for (long start = TrafficRow.start(count.time()).getEpochSecond(); start < to; start += ROW_SECONDS) {
                long overlap = Math.min(to, start + ROW_SECONDS) - Math.max(from, start);
                sums.computeIfAbsent(start, unseen -> new RowSums()).add(count, overlap);
            }
        }
        List<TrafficRow> rows = new ArrayList<>();
        sums.forEach((start, row) -> {
            if (2 * row.seconds >= wantedSeconds) {
                rows.add(new TrafficRow(
                        Instant.ofEpochSecond(start),
                        row.valueSeconds * perStep * ROW_SECONDS / stepSeconds / row.seconds,
                        row.lacksConcurrency ? null : row.openSeconds / row.seconds));
            }
        });
        return rows;
    }

    /** The samples that overlap one row, each weighted by the seconds of the overlap. */
    private static final class RowSums {
        long seconds;
        double valueSeconds;
        double openSeconds;
        boolean lacksConcurrency;

        void add(Sample sample, long overlap) {
            Double concurrency = sample.concurrency();
            seconds += overlap;
            valueSeconds += sample.value() * overlap;
            openSeconds += concurrency == null ? 0 : concurrency * overlap;
            lacksConcurrency |= concurrency == null;
        }
    }

    /** A gap that is nearly a whole number of minutes counts as that. Of equally common gaps, the shortest wins. */
    private long commonestGap() {
        Map<Long, Integer> occurrences = new TreeMap<>();
        for (int index = 1; index < samples.size(); index++) {
            long gap = gap(index);
            long wholeMinutes = 60 * Math.round(gap / 60.0);
            occurrences.merge(Math.abs(gap - wholeMinutes) <= JITTER * gap ? wholeMinutes : gap, 1, Integer::sum);
        }
        return occurrences.entrySet().stream()
                .reduce((best, next) -> next.getValue() > best.getValue() ? next : best)
                .map(Map.Entry::getKey)
                .orElse(ROW_SECONDS);
    }

    private int firstOffStep(long step) {
        return IntStream.range(1, samples.size())
                .filter(index -> {
                    long steps = Math.max(1, Math.round((double) gap(index) / step));
                    return Math.abs(gap(index) - steps * step) > JITTER * step;
                })
                .findFirst()
                .orElse(-1);
    }

    /** Whether no two samples fall into one row of 10 minutes, and some fall into neighbouring rows. */
    private boolean hasOneSampleInEachRow() {
        return IntStream.range(1, samples.size())
                        .mapToLong(index -> rowNumber(index) - rowNumber(index - 1))
                        .min()
                        .orElse(1)
                == 1;
    }

    private long rowNumber(int index) {
        return Math.floorDiv(samples.get(index).time().getEpochSecond(), ROW_SECONDS);
    }

    private long gap(int index) {
        return samples.get(index).time().getEpochSecond()
                - samples.get(index - 1).time().getEpochSecond();
    }

    private double change(int index) {
        return samples.get(index).value() - samples.get(index - 1).value();
    }

    private Duration span() {
        return Duration.between(
                samples.get(0).time(), samples.get(samples.size() - 1).time());
    }

    private static InvalidTrafficException refusal(String cause) {
        return new InvalidTrafficException("history", cause);
    }
}
