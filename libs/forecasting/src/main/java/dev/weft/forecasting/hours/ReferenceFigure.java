package dev.weft.forecasting.hours;

import dev.weft.forecasting.hours.Prediction.MatchLevel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The figure that a job's GPU-hours are divided by, so that jobs of different sizes can be compared. A history holds
 * the logarithms of these ratios, and so learns by what factor an owner's or the cost model's figure is usually wrong.
 * The constants' names are part of the stored keys.
 */
enum ReferenceFigure {
    OWNERS_FIGURE,
    COST_MODEL,
    /**
     * The job's GPU count, so that run times are compared. Jobs of one name are taken to be the same work on any count,
     * so theirs is not divided.
     */
    WIDTH;

    /**
     * How many successes a group needs before it is used. One is enough for a job name, except to correct an owner's
     * figure.
     */
    private static final int MIN_SUCCESSES = 3;

    private static final List<MatchLevel> WIDEST_FIRST = List.of(MatchLevel.TYPE, MatchLevel.USER, MatchLevel.NAME);

    /**
     * Jobs that are compared with each other.
     *
     * @param key is stored, so its form is fixed
     * @param logUnit the logarithm of this job's reference figure, in GPU-hours
     * @param newcomers the key of the history that holds the first run of each new user or name; null if none is kept
     */
    record Group(
            String key,
            MatchLevel matchLevel,
            double logUnit,
            int minSuccesses,
            @Nullable String newcomers) {}

    /**
     * The most specific figure wins: an owner's describes this very job, and the cost model's only its kind of work.
     */
    static ReferenceFigure bestFor(Workload job) {
        return OWNERS_FIGURE.existsFor(job) ? OWNERS_FIGURE : COST_MODEL.existsFor(job) ? COST_MODEL : WIDTH;
    }

    boolean existsFor(Workload job) {
        return of(job) > 0;
    }

    /** Zero if the job has no such figure. */
    double of(Workload job) {
        return switch (this) {
            case OWNERS_FIGURE -> job.ownersGpuHours() == null ? 0 : job.ownersGpuHours();
            case COST_MODEL -> job.modelled() == null ? 0 : job.modelled().gpuHours();
            case WIDTH -> job.gpus();
        };
    }

    /** From the widest group to the narrowest. Each match level has two: all its jobs, and those of about this size. */
    List<Group> groups(Workload job) {
        double log = Math.log(of(job));
        int size = this == WIDTH ? Integer.highestOneBit(job.gpus()) : (int) Math.floor(Math.log10(of(job)));
        String method =
                this == COST_MODEL && job.modelled() != null ? job.modelled().method() : "";
        String kind = name() + part(job.type()) + part(method);
        List<Group> groups = new ArrayList<>();
        for (MatchLevel matchLevel : WIDEST_FIRST) {
            if (groupsBy(matchLevel, job)) {
                boolean named = matchLevel == MatchLevel.NAME;
                String key =
                        kind + part(matchLevel == MatchLevel.TYPE ? "" : job.user()) + part(named ? job.name() : "");
                double logUnit = named && this == WIDTH ? 0 : log;
                int minSuccesses = named && this != OWNERS_FIGURE ? 1 : MIN_SUCCESSES;
                String newcomers = this == WIDTH && matchLevel != MatchLevel.TYPE
                        ? kind + part(named ? job.user() : "") + "/new-" + matchLevel
                        : null;
                groups.add(new Group(key, matchLevel, logUnit, minSuccesses, newcomers));
                groups.add(new Group(key + "/" + size, matchLevel, logUnit, minSuccesses, null));
            }
        }
        return groups;
    }

    private boolean groupsBy(MatchLevel matchLevel, Workload job) {
        return switch (matchLevel) {
            case NAME -> !job.name().isEmpty();
            case USER -> !job.user().isEmpty();
            // Owners misjudge their jobs in different ways, so their figures are never pooled.
            case TYPE -> this != OWNERS_FIGURE;
            case NONE -> false;
        };
    }

    /** The length prefix keeps the keys of ("a/b", "c") and ("a", "b/c") distinct. */
    static String part(String text) {
        return "/" + text.length() + ":" + text;
    }
}
