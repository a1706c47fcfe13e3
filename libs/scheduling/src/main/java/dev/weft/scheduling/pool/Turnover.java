package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Collection;
import java.util.function.ToIntFunction;

/**
 * The mean time for which a job holds a GPU in this pool. The scheduler counts its time constants in this unit, so that
 * it treats a pool of two-minute jobs as fairly as one of two-day jobs. The components are exponentially decaying sums
 * over the jobs that have ended, and are stored as JSON.
 */
public record Turnover(double gpuHours, double gpus) {
    static final Turnover NONE = new Turnover(0, 0);

    /** The sums decay by a factor of e each time that jobs with this many times the pool's GPUs have ended. */
    private static final double MEMORY_IN_POOL_SIZES = 32;

    /** The lower limit. A shorter job's time is mostly its launch. */
    private static final double MIN_HOURS = 1.0 / 60;

    Turnover after(int width, double hours, int poolGpus) {
        double kept = Math.exp(-width / (MEMORY_IN_POOL_SIZES * poolGpus));
        return new Turnover(gpuHours * kept + width * hours, gpus * kept + width);
    }

    /**
     * Running jobs count with their time so far. While few jobs have ended, their predicted remainder counts too, so
     * that a new pool has a sensible figure at once.
     */
    double hours(Collection<Run> runs, ToIntFunction<Run> width, Instant now) {
        double allHours = gpuHours;
        double allGpus = gpus;
        for (Run run : runs) {
            if (run.job().preemptionClass() != PreemptionClass.REPLICA) {
                double ran = run.hoursRun(now);
                allHours += width.applyAsInt(run)
                        * (ran + (gpus < runs.size() ? run.hoursLeft(now, WorkEstimate.MEDIAN) : 0));
                allGpus += width.applyAsInt(run);
            }
        }
        return Math.max(MIN_HOURS, allGpus == 0 ? 0 : allHours / allGpus);
    }
}
