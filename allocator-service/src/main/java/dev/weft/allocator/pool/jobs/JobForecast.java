package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.jobs.Estimate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the forecast service has said of a job.
 *
 * @param curve its whole distribution. One that the scheduler could not work with is dropped, and the estimate stands in
 * @param revision of two for one job, the higher is the later
 */
public record JobForecast(Estimate estimate, @Nullable List<Double> curve, long revision) {
    private static final int CURVE_POINTS = 9;

    /** Far beyond any real tail, and small enough to be multiplied. */
    private static final double MOST_GPU_HOURS = 1e30;

    public JobForecast {
        curve = curve != null && isSound(curve) ? List.copyOf(curve) : null;
    }

    private static boolean isSound(List<Double> curve) {
        double before = 0;
        for (Double point : curve) {
            if (point == null || !(point >= before && point <= MOST_GPU_HOURS)) {
                return false;
            }
            before = point;
        }
        return curve.size() == CURVE_POINTS;
    }
}
