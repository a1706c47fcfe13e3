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
 * Decides which queued jobs get a new estimate as others end. Jobs with equal workloads share one prediction, and are
 * given it only when it has moved materially.
 *
 * @param <J> what identifies a job
 */
public final class EstimateRenewal<J> {
    /** A p50 or p90 has moved materially once it is over this many times higher, or lower. */
    private static final double MATERIAL_RATIO = 1.25;

    /** In the long run, an ended job causes at most this many new estimates among the jobs of one workload. */
    private static final int ESTIMATES_PER_END = 100;

    /** The new prediction for some jobs, which are in the order in which they were queued. */
    public record Renewed<J>(Workload workload, Prediction prediction, List<J> jobs) {}

    /** The queued jobs of one workload. */
    private final class Alike {
        final Workload workload;
        final Set<J> jobs = new LinkedHashSet<>();

        @Nullable
        Prediction given;

        boolean stale;
        boolean nameHasRun;

        /** How many jobs must end between two renewals, and the count of ends at which the next may be. */
        long pause;

        long notBefore;

        Alike(Workload workload) {
            this.workload = workload;
        }
    }

    /** The longest unchecked come first. */
    private final Map<Workload, Alike> byWorkload = new LinkedHashMap<>();

    private final Map<J, Alike> byJob = new HashMap<>();
    private final Set<List<String>> taught = new HashSet<>();
    private long ends;
    private boolean pending;

    /** A job waits with the prediction that it was given. If that is not known, the next renewal gives it one. */
    public void queued(J job, Workload workload, @Nullable Prediction given) {
        left(job);
        Alike alike = byWorkload.computeIfAbsent(workload, Alike::new);
        if (alike.jobs.isEmpty() || given == null) {
            alike.given = given;
        }
        alike.stale |= given == null;
        pending |= given == null;
        alike.jobs.add(job);
        byJob.put(job, alike);
    }

    /** A job has started or ended. It need not have been queued. */
    public void left(J job) {
        Alike alike = byJob.remove(job);
        if (alike != null && alike.jobs.remove(job) && alike.jobs.isEmpty()) {
            byWorkload.remove(alike.workload);
        }
    }

    /** The estimator has learned from a job of this workload. */
    public void learned(Workload ended) {
        ends++;
        pending = true;
        taught.add(List.of(ended.type()));
        taught.add(widestGroup(ended));
        taught.add(narrowestGroup(ended));
    }

    /** Whether {@link #renew} may have something to do. */
    public boolean isPending() {
        return pending;
    }

    /**
     * Predicts again for the workloads that the ended jobs bear on: at most {@code limit} whose own name has run, and as
     * many of the others. The rest come first in the next call.
     */
    public List<Renewed<J>> renew(Function<Workload, Prediction> estimator, int limit) {
        if (!pending) {
            return List.of();
        }
        List<Alike> named = new ArrayList<>();
        List<Alike> others = new ArrayList<>();
        pending = false;
        for (Alike alike : byWorkload.values()) {
            alike.stale |= taught.contains(widestGroup(alike.workload));
            alike.nameHasRun |= alike.stale && taught.contains(narrowestGroup(alike.workload));
            if (alike.stale && ends >= alike.notBefore) {
                List<Alike> turn = alike.nameHasRun ? named : others;
                if (turn.size() < limit) {
                    turn.add(alike);
                } else {
                    pending = true;
                }
            }
        }
        taught.clear();
        named.addAll(others);
        List<Renewed<J>> renewed = new ArrayList<>();
        for (Alike alike : named) {
            alike.stale = false;
            alike.nameHasRun = false;
            byWorkload.put(alike.workload, requireNonNull(byWorkload.remove(alike.workload)));
            Prediction prediction = estimator.apply(alike.workload);
            if (alike.given == null || hasMoved(alike.given, prediction)) {
                renewed.add(give(alike, prediction));
            }
        }
        return renewed;
    }

    /** The median of runs that are either short or long can flip with each, so a large array's renewals thin out. */
    private Renewed<J> give(Alike alike, Prediction prediction) {
        alike.given = prediction;
        alike.pause = Math.min(Math.max(1, 2 * alike.pause), alike.jobs.size() / ESTIMATES_PER_END);
        alike.notBefore = ends + alike.pause;
        return new Renewed<>(alike.workload, prediction, List.copyOf(alike.jobs));
    }

    /** The jobs that bear on this one. An owner's figure is corrected only from that owner's jobs. */
    private static List<String> widestGroup(Workload job) {
        return job.ownersGpuHours() == null ? List.of(job.type()) : List.of(job.type(), job.user());
    }

    private static List<String> narrowestGroup(Workload job) {
        return List.of(job.type(), job.user(), job.name());
    }

    private static boolean hasMoved(Prediction from, Prediction to) {
        return from.likeness() != to.likeness()
                || hasMoved(from.p50GpuHours(), to.p50GpuHours())
                || hasMoved(from.p90GpuHours(), to.p90GpuHours());
    }

    private static boolean hasMoved(double from, double to) {
        return Math.max(from, to) > MATERIAL_RATIO * Math.min(from, to);
    }
}
