package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A job ages while jobs that came after it have the pool. One that waits only for earlier jobs does not, so a long
 * backlog never turns the order into first come, first served. An age is counted in the pool's patience.
 */
final class Ageing {
    /** Ages are brought up to date this many times in a patience, since that takes a pass over the queue. */
    private static final int SWEEPS = 32;

    /** A job that comes with a wait and no stored raise is taken to have been passed for this share of it. */
    private static final double USUAL_SHARE = 0.5;

    private record Use(Instant submittedAt, double gpuHours) {}

    private final Map<JobId, Double> ages = new HashMap<>();
    private final List<Use> uses = new ArrayList<>();
    private Instant swept;

    Ageing(Instant now) {
        swept = now;
    }

    /** The job's priority, raised by its age. There is no top, so every job comes first in the end. */
    int band(Job job, Policy policy) {
        double age = ages.getOrDefault(job.id(), 0.0);
        return job.priority() + (age < 1 ? 0 : 1 + (int) Math.min(1e6, (age - 1) / policy.laterRaises()));
    }

    void count(Run run, Instant now) {
        if (run.job().tenure() != Tenure.REPLICA) {
            double hours = Math.min(run.hoursRun(now), Times.hours(swept, now));
            uses.add(new Use(run.job().submittedAt(), hours * run.width()));
        }
    }

    void forget(JobId job) {
        ages.remove(job);
    }

    /** Gives the job the least age that has raised it as far as this. */
    void raise(Line.Place place, Policy policy) {
        int raises = place.band() - place.job().priority();
        ages.put(place.job().id(), raises == 0 ? 0 : 1 + (raises - 0.999) * policy.laterRaises());
    }

    boolean isDue(Instant now, double patienceHours) {
        return Times.hours(swept, now) * SWEEPS >= patienceHours;
    }

    /** Ages the waiting jobs by the later jobs' share of the GPU time since the last sweep. */
    void sweep(Collection<Line.Place> waiting, Collection<Run> runs, Instant now, double patienceHours) {
        runs.forEach(run -> count(run, now));
        NavigableMap<Instant, Double> usedFrom = new TreeMap<>();
        uses.forEach(use -> usedFrom.merge(use.submittedAt(), use.gpuHours(), Double::sum));
        double total = 0;
        for (var use : usedFrom.descendingMap().entrySet()) {
            total += use.getValue();
            use.setValue(total);
        }
        for (Line.Place place : waiting) {
            Job job = place.job();
            var later = usedFrom.higherEntry(job.submittedAt());
            double waited = Times.hours(job.waited(now));
            double hours =
                    Math.min(Times.hours(swept, now), Times.hours(job.past().queuedAt(), now));
            double age = ages.getOrDefault(job.id(), Math.min(1, USUAL_SHARE * (waited - hours) / patienceHours));
            ages.put(
                    job.id(),
                    age + (later == null || total == 0 ? 0 : later.getValue() / total * hours / patienceHours));
        }
        uses.clear();
        swept = now;
    }
}
