package dev.weft.forecast.hours;

import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.Estimate.Basis;
import dev.weft.contracts.jobs.Features;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.forecasting.hours.CostModel;
import dev.weft.forecasting.hours.GpuHourEstimator;
import dev.weft.forecasting.hours.GpuSpeed;
import dev.weft.forecasting.hours.LimitDoubt;
import dev.weft.forecasting.hours.Prediction;
import dev.weft.forecasting.hours.RunHistories;
import dev.weft.forecasting.hours.Task;
import dev.weft.forecasting.hours.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Adapts one pool's estimator to the API's types: it takes job specs and returns estimates. */
final class PoolEstimator {
    private static final CostModel COSTS = new CostModel(MeasuredCosts.read());

    /** The smaller of the two measured batch sizes, which gives the more cautious estimate. */
    private static final double DEFAULT_BATCH = 32;

    private final String pool;
    private final Function<String, RunHistories> histories;
    private final Function<String, GpuSpeed> speedOfPool;
    private final Map<String, GpuSpeed> speeds = new HashMap<>();
    private final GpuHourEstimator estimator;
    private final LimitDoubt doubt;

    /** Both functions take a pool's name. Other pools are asked about only for a job that names several queues. */
    PoolEstimator(String pool, Function<String, RunHistories> histories, Function<String, GpuSpeed> speedOfPool) {
        this.pool = pool;
        this.histories = histories;
        this.speedOfPool = speedOfPool;
        RunHistories own = histories.apply(pool);
        estimator = new GpuHourEstimator(own);
        doubt = new LimitDoubt(own);
    }

    private GpuSpeed speed(String name) {
        return speeds.computeIfAbsent(name, speedOfPool);
    }

    void learn(JobStore.FinishedRun run) {
        estimator.learn(run.workload(), run.gpuHours(), run.ending());
        if (hasLimit(run.workload())) {
            doubt.learn(run.workload(), run.gpuHours(), run.ending());
        }
    }

    /** Without a limit, a job's most GPU-hours lie above any estimate. */
    private static boolean hasLimit(Workload job) {
        return job.mostGpuHours() != null && job.mostGpuHours() <= Estimate.MAX_GPU_HOURS;
    }

    /** {@code pools} are those of the job's {@code queues}. Its owner's figure and its type's default are for the first. */
    Workload workload(String user, JobSpec spec, @Nullable List<String> pools) {
        var task = new Task(
                spec.type().wireName(),
                choice(spec, Features.METHOD, Features.methods(spec.type())),
                choice(spec, Features.ADAPTER, Features.adapters(spec.type())),
                number(spec, Features.PARAMETERS_B, 0),
                number(spec, Features.TOKENS, 0),
                number(spec, Features.BATCH, DEFAULT_BATCH));
        Workload.Modelled modelled = COSTS.gpuHours(task, speed(pool))
                .filter(gpuHours -> !spec.resources().isCpuJob())
                .map(gpuHours -> new Workload.Modelled(task.method(), gpuHours))
                .orElse(null);
        ToDoubleFunction<String> hoursHere =
                other -> spec.resources().isCpuJob() ? 1 : CostModel.slowdown(task, speed(pool), speed(other));
        double scale = pools == null ? 1 : hoursHere.applyAsDouble(pools.get(0));
        Double owners = spec.resources().gpuHours();
        return new Workload(
                historyType(spec),
                user,
                spec.name(),
                Math.max(1, spec.resources().gpus().min()),
                owners == null ? null : owners * scale,
                modelled,
                Estimate.defaultGpuHours(spec) * scale,
                Estimate.mostGpuHours(spec),
                pools == null
                        ? null
                        : pools.stream()
                                .filter(other -> !other.equals(pool))
                                .map(other -> new Workload.OtherPool(other, hoursHere.applyAsDouble(other)))
                                .toList(),
                spec.policy().finishBy() != null);
    }

    /**
     * CPU jobs and fractions have histories of their own. A script's short trial on the CPU says nothing of its run on
     * GPUs, though both have the same user and name.
     */
    private static String historyType(JobSpec spec) {
        String type = spec.type().wireName();
        return spec.resources().holdsWholeGpus()
                ? type
                : type + (spec.resources().isCpuJob() ? "/cpu" : "/fraction");
    }

    Prediction predict(Workload job) {
        Prediction learned = estimator.predict(job, histories);
        return Boolean.TRUE.equals(job.hasDeadline()) && hasLimit(job) ? doubt.widen(job, learned) : learned;
    }

    static Estimate toEstimate(Workload job, Prediction prediction) {
        return new Estimate(
                Math.min(prediction.p50GpuHours(), Estimate.MAX_GPU_HOURS),
                prediction.p90GpuHours(),
                basis(job, prediction));
    }

    private static Basis basis(Workload job, Prediction prediction) {
        if (job.ownersGpuHours() != null) {
            return prediction.matchLevel() == Prediction.MatchLevel.NONE ? Basis.OWNER : Basis.OWNER_CORRECTED;
        }
        return switch (prediction.matchLevel()) {
            case NAME -> Basis.NAME_HISTORY;
            case USER -> Basis.USER_HISTORY;
            case TYPE -> Basis.TYPE_HISTORY;
            case NONE -> job.modelled() == null ? Basis.TYPE_DEFAULT : Basis.COST_MODEL;
        };
    }

    private static String choice(JobSpec spec, String feature, List<String> choices) {
        return spec.features().get(feature) instanceof String chosen
                ? chosen
                : choices.stream().findFirst().orElse("");
    }

    private static double number(JobSpec spec, String feature, double absent) {
        return spec.features().get(feature) instanceof Number number ? number.doubleValue() : absent;
    }
}
