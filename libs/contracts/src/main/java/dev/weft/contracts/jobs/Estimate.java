package dev.weft.contracts.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.json.WireName;
import java.time.Duration;

/**
 * A prediction of a job's whole cost: the median, a figure that nine jobs in ten stay under, and their source. A CPU job
 * and a fraction count as one GPU here, so their figures are hours of running.
 */
public record Estimate(double p50GpuHours, double p90GpuHours, Basis basis) {
    /** The most that an owner may state, and that a p50 may be. */
    public static final long MAX_GPU_HOURS = 100_000_000;

    /**
     * The ratio of p90 to p50 for an owner's figure, and below for a default. The forecast service starts from the same
     * ratios.
     */
    private static final double OWNERS_SPREAD = 2;

    private static final double DEFAULT_SPREAD = 6;

    /** A default is at most this share of what the time limit allows. */
    private static final double SHARE_OF_LIMIT = 1.0 / 3;

    public Estimate {
        requireNonNull(basis, "basis");
    }

    /** What an estimate rests on, from the least telling to the most. */
    public enum Basis implements WireName {
        TYPE_DEFAULT,
        COST_MODEL,
        TYPE_HISTORY,
        USER_HISTORY,
        NAME_HISTORY,
        OWNER,
        OWNER_CORRECTED
    }

    /** The estimate that is used until the forecast service answers: the owner's figure, or else the type's default. */
    public static Estimate fallback(JobSpec spec) {
        Double owners = spec.resources().gpuHours();
        double most = mostGpuHours(spec);
        double p50 = owners != null ? owners : Math.min(defaultGpuHours(spec), most * SHARE_OF_LIMIT);
        return new Estimate(
                Math.min(most, p50),
                Math.min(most, p50 * (owners != null ? OWNERS_SPREAD : DEFAULT_SPREAD)),
                owners != null ? Basis.OWNER : Basis.TYPE_DEFAULT);
    }

    public static double defaultGpuHours(JobSpec spec) {
        return spec.type().defaultRunTime().toMinutes()
                / 60.0
                * Math.max(1, spec.resources().gpus().min());
    }

    /** All that the job's time limit allows, at its widest. */
    public static double mostGpuHours(JobSpec spec) {
        Duration limit = spec.policy().timeLimit();
        return limit == null
                ? OWNERS_SPREAD * MAX_GPU_HOURS
                : Math.max(1, limit.toMillis())
                        / 3_600_000.0
                        * Math.max(1, spec.resources().gpus().max());
    }
}
