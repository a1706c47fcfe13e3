package dev.weft.allocator.pool.jobs;

import dev.weft.contracts.jobs.Estimate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The forecast service's estimate of a job's GPU-hours.
 *
 * @param curve the quantiles of the whole distribution. An invalid curve is dropped, and the scheduler then uses the
 *     estimate alone
 * @param revision a later forecast for the same job has a higher one
 */
public record JobForecast(Estimate estimate, @Nullable List<Double> curve, long revision) {
    private static final int CURVE_POINTS = 9;

    /** Far above any real estimate, and still small enough that the scheduler's arithmetic cannot overflow. */
    private static final double MAX_GPU_HOURS = 1e30;

    public JobForecast {
        curve = curve != null && isValid(curve) ? List.copyOf(curve) : null;
    }

    private static boolean isValid(List<Double> curve) {
        double before = 0;
        for (Double point : curve) {
            if (point == null || !(point >= before && point <= MAX_GPU_HOURS)) {
                return false;
            }
            before = point;
        }
        return curve.size() == CURVE_POINTS;
    }
}
