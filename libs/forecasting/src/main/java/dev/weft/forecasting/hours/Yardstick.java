package dev.weft.forecasting.hours;

import dev.weft.forecasting.hours.Prediction.Likeness;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a job's GPU-hours are measured against when it is compared with others. A history holds the logarithms of the
 * ratios, so against an owner's or the cost model's figure it learns by how much that figure is usually off.
 */
enum Yardstick {
    OWNERS_FIGURE,
    COST_MODEL,
    /** Jobs of one name are taken to be the same work at any width. Other jobs share at best a run time. */
    WIDTH;

    /** Successes before a group is believed. One run of a name is enough, unless it is to overrule an owner. */
    private static final int HABIT = 3;

    private static final List<Likeness> WIDEST_FIRST = List.of(Likeness.TYPE, Likeness.USER, Likeness.NAME);

    /**
     * Jobs that are compared with each other.
     *
     * @param key is stored, so its form is fixed
     * @param logUnit the logarithm of this job's yardstick, in GPU-hours
     * @param newcomers the key of the first runs of each user or name like this one; absent where being new says nothing
     */
    record Group(
            String key,
            Likeness likeness,
            double logUnit,
            int leastSuccesses,
            @Nullable String newcomers) {}

    /** An owner's figure is about this very job, and its features are about its work, so they come in that order. */
    static Yardstick bestFor(Workload job) {
        return OWNERS_FIGURE.fits(job) ? OWNERS_FIGURE : COST_MODEL.fits(job) ? COST_MODEL : WIDTH;
    }

    boolean fits(Workload job) {
        return of(job) > 0;
    }

    /** Zero for a job that lacks this yardstick. */
    double of(Workload job) {
        return switch (this) {
            case OWNERS_FIGURE -> job.ownersGpuHours() == null ? 0 : job.ownersGpuHours();
            case COST_MODEL -> job.modelled() == null ? 0 : job.modelled().gpuHours();
            case WIDTH -> job.gpus();
        };
    }

    /** From the widest to the narrowest. Each likeness gives two: all its jobs, and those of about this size. */
    List<Group> groups(Workload job) {
        double log = Math.log(of(job));
        int size = this == WIDTH ? Integer.highestOneBit(job.gpus()) : (int) Math.floor(Math.log10(of(job)));
        String method =
                this == COST_MODEL && job.modelled() != null ? job.modelled().method() : "";
        String kind = name() + part(job.type()) + part(method);
        List<Group> groups = new ArrayList<>();
        for (Likeness likeness : WIDEST_FIRST) {
            if (groupsBy(likeness, job)) {
                boolean named = likeness == Likeness.NAME;
                String key = kind + part(likeness == Likeness.TYPE ? "" : job.user()) + part(named ? job.name() : "");
                double logUnit = named && this == WIDTH ? 0 : log;
                int leastSuccesses = named && this != OWNERS_FIGURE ? 1 : HABIT;
                String newcomers = this == WIDTH && likeness != Likeness.TYPE
                        ? kind + part(named ? job.user() : "") + "/new-" + likeness
                        : null;
                groups.add(new Group(key, likeness, logUnit, leastSuccesses, newcomers));
                groups.add(new Group(key + "/" + size, likeness, logUnit, leastSuccesses, null));
            }
        }
        return groups;
    }

    private boolean groupsBy(Likeness likeness, Workload job) {
        return switch (likeness) {
            case NAME -> !job.name().isEmpty();
            case USER -> !job.user().isEmpty();
            // One owner's optimism says nothing of another's.
            case TYPE -> this != OWNERS_FIGURE;
            case NONE -> false;
        };
    }

    /** The length keeps ("a/b", "c") apart from ("a", "b/c"). */
    private static String part(String text) {
        return "/" + text.length() + ":" + text;
    }
}
