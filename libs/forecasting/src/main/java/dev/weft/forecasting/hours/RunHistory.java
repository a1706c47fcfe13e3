package dev.weft.forecasting.hours;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The latest runs of one group of jobs, and the Kaplan-Meier estimate of their distribution. A run that was cut short
 * is censored: it is only a lower bound, and its weight goes to the longer runs. Immutable.
 *
 * <p>The runs are kept sorted by value in parallel arrays, so that neither adding a run nor computing the distribution
 * needs a sort. A replay does both for every job.
 */
public final class RunHistory {
    /**
     * How many runs are kept. The short jobs of a burst end first, so a smaller window would fill with them and predict
     * too little.
     */
    static final int WINDOW = 256;

    /**
     * A run's weight is its age, counted in runs, to this power, so that recent runs count most and old ones still
     * count.
     */
    private static final double RECENCY = -0.6;

    private static final double[] WEIGHT_BY_AGE = IntStream.rangeClosed(1, WINDOW)
            .mapToDouble(age -> Math.pow(age, RECENCY))
            .toArray();

    /** An ending is stored as its index in this list. */
    private static final List<Ending> STORED_ENDINGS = List.of(Ending.SUCCEEDED, Ending.FAILED, Ending.CUT_SHORT);

    private static final int NUMBERS_PER_RUN = 3;
    private static final double ROUNDING = 1e-9;

    public static final RunHistory EMPTY = new RunHistory(new double[0], new short[0], new Ending[0]);

    private final double[] values;
    private final short[] ages;
    private final Ending[] endings;
    private @Nullable Distribution distribution;

    private RunHistory(double[] values, short[] ages, Ending[] endings) {
        this.values = values;
        this.ages = ages;
        this.endings = endings;
    }

    /** The form to store: each run's value, age and ending. */
    public double[] toNumbers() {
        return IntStream.range(0, values.length)
                .mapToObj(run -> new double[] {values[run], ages[run], STORED_ENDINGS.indexOf(endings[run])})
                .flatMapToDouble(Arrays::stream)
                .toArray();
    }

    public static RunHistory fromNumbers(double[] numbers) {
        RunHistory history = ofSize(numbers.length / NUMBERS_PER_RUN);
        for (int run = 0; run < history.values.length; run++) {
            int at = run * NUMBERS_PER_RUN;
            history.set(run, numbers[at], (int) numbers[at + 1], STORED_ENDINGS.get((int) numbers[at + 2]));
        }
        return history;
    }

    private static RunHistory ofSize(int runs) {
        return new RunHistory(new double[runs], new short[runs], new Ending[runs]);
    }

    private void set(int run, double value, int age, Ending ending) {
        values[run] = value;
        ages[run] = (short) age;
        endings[run] = ending;
    }

    boolean isEmpty() {
        return values.length == 0;
    }

    RunHistory with(double value, Ending ending) {
        RunHistory next = ofSize(Math.min(values.length + 1, WINDOW));
        int filled = 0;
        int place = 0;
        for (int run = 0; run < values.length; run++) {
            if (ages[run] + 1 < WINDOW) {
                // Among equal values, runs that were cut short come last, since they would have lasted longer.
                boolean before = values[run] < value || (values[run] == value && ending == Ending.CUT_SHORT);
                place += before ? 1 : 0;
                next.set(before ? filled : filled + 1, values[run], ages[run] + 1, endings[run]);
                filled++;
            }
        }
        next.set(place, value, 0, ending);
        return next;
    }

    int size() {
        return values.length;
    }

    int successes() {
        return count(Ending.SUCCEEDED);
    }

    /** The runs that ended by themselves. */
    int uncensoredRuns() {
        return values.length - count(Ending.CUT_SHORT);
    }

    private int count(Ending ending) {
        int count = 0;
        for (Ending other : endings) {
            count += other == ending ? 1 : 0;
        }
        return count;
    }

    /** The history must not be empty. */
    double longest() {
        return values[values.length - 1];
    }

    /**
     * The history must not be empty. If its longest runs were cut short, their probability is spread over larger
     * values.
     */
    Distribution distribution() {
        if (distribution == null) {
            double[] masses = new double[values.length];
            double weightLeft = 0;
            for (short age : ages) {
                weightLeft += WEIGHT_BY_AGE[age];
            }
            double surviving = 1;
            for (int run = 0; run < values.length; run++) {
                double weight = WEIGHT_BY_AGE[ages[run]];
                masses[run] = endings[run] == Ending.CUT_SHORT ? 0 : surviving * Math.min(1, weight / weightLeft);
                surviving -= masses[run];
                weightLeft -= weight;
            }
            double ended = Math.max(ROUNDING, 1 - surviving);
            Arrays.setAll(masses, run -> masses[run] / ended);
            distribution = new Distribution(values, masses);
            if (surviving > ROUNDING) {
                Distribution beyond = Distribution.around(longest(), GpuHourEstimator.UNCONFIRMED_SPREAD);
                distribution = distribution.mixedWith(beyond.atLeast(longest()), 0, surviving);
            }
        }
        return distribution;
    }
}
