package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/**
 * Raises the priority of jobs that are being overtaken. A job ages only by the share of GPU time that goes to jobs
 * submitted after it. One that waits only for earlier jobs does not age, so a long backlog never turns the order into
 * first come, first served. Ages are counted in {@linkplain PoolState#ageingPeriodHours ageing periods}.
 */
final class Ageing {
    /** Ages are updated only this many times in an ageing period, since each update visits every waiting job. */
    private static final int SWEEPS = 32;

    /**
     * A job that has waited but has no recorded age, as after a restart, is assumed to have been overtaken for this
     * share of its wait.
     */
    private static final double USUAL_SHARE = 0.5;

    private record Use(Instant submittedAt, double gpuHours) {}

    private final Map<JobId, Double> ages = new HashMap<>();
    private final List<Use> uses = new ArrayList<>();
    private final ToIntFunction<Run> width;
    private Instant lastSweep;

    /** @param width what a run's time is weighted by: its GPUs, or for {@link CpuJobAgeing} its cores */
    Ageing(Instant now, ToIntFunction<Run> width) {
        this.width = width;
        lastSweep = now;
    }

    /**
     * The job's band: its priority, raised by its age. There is no upper limit, so every job comes first in the end.
     */
    int band(Job job) {
        double age = ages.getOrDefault(job.id(), 0.0);
        return job.priority()
                + (age < 1 ? 0 : 1 + (int) Math.min(1e6, (age - 1) / SchedulerTuning.FURTHER_RAISE_PERIODS));
    }

    void count(Run run, Instant now) {
        if (run.job().preemptionClass() != PreemptionClass.REPLICA) {
            double hours = Math.min(run.hoursRun(now), Times.hours(lastSweep, now));
            uses.add(new Use(run.job().submittedAt(), hours * width.applyAsInt(run)));
        }
    }

    void forget(JobId job) {
        ages.remove(job);
    }

    /** Unless the job has an age, it starts from nothing, however long it has waited. */
    void begin(JobId job) {
        ages.putIfAbsent(job, 0.0);
    }

    /** Stands in for a sweep while no job waits. */
    void skipTo(Instant now) {
        uses.clear();
        lastSweep = now;
    }

    /** Restores an age from a band: gives the job the lowest age that reaches the band of {@code place}. */
    void raise(WaitingLine.Place place) {
        int raises = place.band() - place.job().priority();
        ages.put(place.job().id(), raises == 0 ? 0 : 1 + (raises - 0.999) * SchedulerTuning.FURTHER_RAISE_PERIODS);
    }

    boolean isDue(Instant now, double periodHours) {
        return Times.hours(lastSweep, now) * SWEEPS >= periodHours;
    }

    /**
     * Ages each waiting job by the share of GPU time since the last sweep that went to jobs submitted after it.
     *
     * @param overtaken the jobs that age by the whole time, since later jobs keep them waiting without using GPUs
     */
    void sweep(
            Collection<WaitingLine.Place> waiting,
            Predicate<JobId> overtaken,
            Collection<Run> runs,
            Instant now,
            double periodHours) {
        runs.forEach(run -> count(run, now));
        NavigableMap<Instant, Double> usedFrom = new TreeMap<>();
        uses.forEach(use -> usedFrom.merge(use.submittedAt(), use.gpuHours(), Double::sum));
        double total = 0;
        for (var use : usedFrom.descendingMap().entrySet()) {
            total += use.getValue();
            use.setValue(total);
        }
        for (WaitingLine.Place place : waiting) {
            Job job = place.job();
            var later = usedFrom.higherEntry(job.submittedAt());
            double waited = Times.hours(job.waited(now));
            double hours =
                    Math.min(Times.hours(lastSweep, now), Times.hours(job.past().queuedAt(), now));
            double age = ages.getOrDefault(job.id(), Math.min(1, USUAL_SHARE * (waited - hours) / periodHours));
            double share = later == null || total == 0 ? 0 : later.getValue() / total;
            ages.put(job.id(), age + (overtaken.test(job.id()) ? 1 : share) * hours / periodHours);
        }
        skipTo(now);
    }
}
