package dev.weft.forecasting.hours;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides which queued jobs get a new estimate when other jobs end. Jobs with equal workloads share one prediction,
 * which is published again only when it has changed materially.
 *
 * @param <J> what identifies a job
 */
public final class EstimateRenewal<J> {
    /** A p50 or p90 has changed materially when it has risen or fallen by more than this factor. */
    private static final double MATERIAL_RATIO = 1.25;

    /** In the long run, an ended job causes at most this many new estimates among the jobs of one workload. */
    private static final int ESTIMATES_PER_END = 100;

    /** The new prediction for some jobs, which are in the order in which they were queued. */
    public record Renewed<J>(Workload workload, Prediction prediction, List<J> jobs) {}

    /** The queued jobs of one workload. */
    private final class WorkloadGroup {
        final Workload workload;
        final Set<J> jobs = new LinkedHashSet<>();

        @Nullable
        Prediction published;

        boolean stale;
        boolean nameHasRun;

        /** How many jobs must end between two renewals of this workload. */
        long endsBetweenRenewals;

        long nextRenewalAtEnds;

        WorkloadGroup(Workload workload) {
            this.workload = workload;
        }
    }

    /** Ordered by the time of the last prediction, oldest first, so that every workload gets its turn. */
    private final Map<Workload, WorkloadGroup> byWorkload = new LinkedHashMap<>();

    private final Map<J, WorkloadGroup> byJob = new HashMap<>();
    private final Set<List<String>> updatedKeys = new HashSet<>();
    private long ends;
    private boolean pending;

    /** Adds a queued job with its current prediction. If that is null, the next renewal gives it one. */
    public void queued(J job, Workload workload, @Nullable Prediction published) {
        left(job);
        WorkloadGroup group = byWorkload.computeIfAbsent(workload, WorkloadGroup::new);
        if (group.jobs.isEmpty() || published == null) {
            group.published = published;
        }
        group.stale |= published == null;
        pending |= published == null;
        group.jobs.add(job);
        byJob.put(job, group);
    }

    /** A job has started or ended. It need not have been queued. */
    public void left(J job) {
        WorkloadGroup group = byJob.remove(job);
        if (group != null && group.jobs.remove(job) && group.jobs.isEmpty()) {
            byWorkload.remove(group.workload);
        }
    }

    /** The estimator has learned from a job of this workload. */
    public void learned(Workload ended) {
        ends++;
        pending = true;
        updatedKeys.add(List.of(ended.type()));
        updatedKeys.add(widestGroup(ended));
        updatedKeys.add(narrowestGroup(ended));
    }

    /** Whether {@link #renew} may have something to do. */
    public boolean isPending() {
        return pending;
    }

    /**
     * Predicts again for the workloads that recently ended jobs affect. It takes at most {@code limit} workloads whose
     * own job name has just run, and at most {@code limit} others. Those left over come first in the next call.
     */
    public List<Renewed<J>> renew(Function<Workload, Prediction> estimator, int limit) {
        if (!pending) {
            return List.of();
        }
        List<WorkloadGroup> named = new ArrayList<>();
        List<WorkloadGroup> others = new ArrayList<>();
        pending = false;
        for (WorkloadGroup group : byWorkload.values()) {
            group.stale |= updatedKeys.contains(widestGroup(group.workload));
            group.nameHasRun |= group.stale && updatedKeys.contains(narrowestGroup(group.workload));
            if (group.stale && ends >= group.nextRenewalAtEnds) {
                List<WorkloadGroup> selected = group.nameHasRun ? named : others;
                if (selected.size() < limit) {
                    selected.add(group);
                } else {
                    pending = true;
                }
            }
        }
        updatedKeys.clear();
        named.addAll(others);
        List<Renewed<J>> renewed = new ArrayList<>();
        for (WorkloadGroup group : named) {
            group.stale = false;
            group.nameHasRun = false;
            byWorkload.put(group.workload, requireNonNull(byWorkload.remove(group.workload)));
            Prediction prediction = estimator.apply(group.workload);
            if (group.published == null || hasChanged(group.published, prediction)) {
                renewed.add(publish(group, prediction));
            }
        }
        return renewed;
    }

    /**
     * When runs are either short or long, each ended job can flip their median. Renewals therefore back off
     * exponentially, so that a large array does not get new estimates after every job.
     */
    private Renewed<J> publish(WorkloadGroup group, Prediction prediction) {
        group.published = prediction;
        group.endsBetweenRenewals =
                Math.min(Math.max(1, 2 * group.endsBetweenRenewals), group.jobs.size() / ESTIMATES_PER_END);
        group.nextRenewalAtEnds = ends + group.endsBetweenRenewals;
        return new Renewed<>(group.workload, prediction, List.copyOf(group.jobs));
    }

    /**
     * The key of all jobs that affect this one's prediction. An owner's figure is corrected only from that owner's
     * jobs.
     */
    private static List<String> widestGroup(Workload job) {
        return job.ownersGpuHours() == null ? List.of(job.type()) : List.of(job.type(), job.user());
    }

    private static List<String> narrowestGroup(Workload job) {
        return List.of(job.type(), job.user(), job.name());
    }

    private static boolean hasChanged(Prediction from, Prediction to) {
        return from.matchLevel() != to.matchLevel()
                || hasChanged(from.p50GpuHours(), to.p50GpuHours())
                || hasChanged(from.p90GpuHours(), to.p90GpuHours());
    }

    private static boolean hasChanged(double from, double to) {
        return Math.max(from, to) > MATERIAL_RATIO * Math.min(from, to);
    }
}
