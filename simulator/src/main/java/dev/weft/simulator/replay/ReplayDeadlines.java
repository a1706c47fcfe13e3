package dev.weft.simulator.replay;

import dev.weft.simulator.trace.TraceJob;
import java.util.SplittableRandom;

/**
 * The deadlines that a replay makes up, since traces have none. All follow from a job's id and duration, so they are the
 * same under every policy.
 *
 * @param percent about this share of the jobs have one
 */
public record ReplayDeadlines(int percent) {
    public static final ReplayDeadlines NONE = new ReplayDeadlines(0);

    private static final int ESTIMATES_ALLOWED = 3;
    private static final long SPARE_SECONDS = 2 * 3600;

    public boolean has(TraceJob job) {
        return percent > 0 && Cluster.crc("deadline:" + job.id()) % 100 < percent;
    }

    /** In seconds: its owner's guess, from half to twice its duration, and evenly spread on a logarithmic scale. */
    double estimate(TraceJob job) {
        // The checksums of like texts are related, so this one only seeds the draw.
        double draw = new SplittableRandom(Cluster.crc("estimate:" + job.id())).nextDouble();
        return job.duration() * StrictMath.pow(2, 2 * draw - 1);
    }

    /** The trace's second by which the job should end. */
    long finishBy(TraceJob job) {
        return job.submit() + Math.round(ESTIMATES_ALLOWED * estimate(job)) + SPARE_SECONDS;
    }
}
