package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Collection;

/**
 * How long a job holds a GPU in this pool, on average: the unit of all the scheduler's times. So a pool of two-minute
 * jobs is as fair as one of two-day jobs. These are fading sums over the jobs that ended, and are stored as JSON.
 */
public record Turnover(double gpuHours, double gpus) {
    static final Turnover NONE = new Turnover(0, 0);

    /** The sums reach back over about this many times the pool's GPUs. */
    private static final double POOLFULS = 32;

    /** Below this, a job's length is mostly its launch. */
    private static final double LEAST_HOURS = 1.0 / 60;

    Turnover after(int width, double hours, int poolGpus) {
        double kept = Math.exp(-width / (POOLFULS * poolGpus));
        return new Turnover(gpuHours * kept + width * hours, gpus * kept + width);
    }

    /** The running jobs count with their likely lengths, so that a new pool, or a new kind of work, shows at once. */
    double hours(Collection<Run> runs, Instant now) {
        double allHours = gpuHours;
        double allGpus = gpus;
        for (Run run : runs) {
            if (run.job().tenure() != Tenure.REPLICA) {
                double ran = run.hoursRun(now);
                allHours += run.width() * (ran + (gpus < runs.size() ? run.hoursLeft(now, Work.MEDIAN) : 0));
                allGpus += run.width();
            }
        }
        return Math.max(LEAST_HOURS, allGpus == 0 ? 0 : allHours / allGpus);
    }
}
