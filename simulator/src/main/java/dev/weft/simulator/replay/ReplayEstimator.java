package dev.weft.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.jobs.JobType;
import dev.weft.forecasting.hours.EstimateRenewal;
import dev.weft.forecasting.hours.GpuHourEstimator;
import dev.weft.forecasting.hours.Prediction;
import dev.weft.forecasting.hours.RunHistories;
import dev.weft.forecasting.hours.Workload;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.outlook.DeadlineRisk;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.outlook.StartEstimator;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.pool.WorkEstimate;
import dev.weft.simulator.trace.TraceJob;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * Stands in for the forecast service in a replay, using the real estimator, and counts how often its predictions held.
 */
final class ReplayEstimator {
    /** The run time that is assumed until enough jobs have ended. */
    private static final double DEFAULT_HOURS = Times.hours(JobType.TRAINING.defaultRunTime());

    private final Cluster cluster;
    private final GpuHourEstimator estimator = new GpuHourEstimator(RunHistories.inMemory());
    private final EstimateRenewal<JobId> renewal = new EstimateRenewal<>();
    private final Map<JobId, Instant> latestStarts = new HashMap<>();
    private final Map<String, Double> deadlineRisks = new HashMap<>();
    private int jobs;
    private int withinP90;
    private int waited;
    private int inTime;

    ReplayEstimator(Cluster cluster) {
        this.cluster = cluster;
    }

    WorkEstimate submitted(TraceJob job) {
        Workload workload = workload(job);
        Prediction prediction = estimator.predict(workload);
        renewal.queued(new JobId(job.id()), workload, prediction);
        jobs++;
        withinP90 += gpuHours(job) <= prediction.p90GpuHours() + Times.EPSILON_HOURS ? 1 : 0;
        return new WorkEstimate(prediction.curve());
    }

    /** Notes the first {@code latestStart} of each of these new jobs that has to wait. */
    void recordLatestStarts(List<JobId> arrived, PoolState pool) {
        List<JobId> waiting =
                arrived.stream().filter(id -> pool.backlog().place(id) != null).toList();
        if (!waiting.isEmpty()) {
            StartEstimator latest = StartEstimator.latest(pool);
            waiting.forEach(id -> latest.start(id).ifPresent(time -> latestStarts.put(id, time)));
        }
    }

    /** Notes the {@code deadlineRisk} of each of these new jobs that has a deadline. */
    void recordDeadlineRisks(List<JobId> arrived, PoolState pool, Instant now) {
        Projection outlook = null;
        for (JobId id : arrived) {
            WaitingLine.Place place = pool.backlog().place(id);
            OptionalDouble risk = OptionalDouble.empty();
            if (place == null) {
                risk = DeadlineRisk.of(requireNonNull(pool.inventory().run(id)), now);
            } else if (place.job().finishBy() != null) {
                outlook = outlook == null ? Projection.rough(pool) : outlook;
                risk = outlook.deadlineRisk(place, false);
            }
            risk.ifPresent(chance -> deadlineRisks.put(id.value(), chance));
        }
    }

    void started(JobId job, Instant at) {
        renewal.left(job);
        Instant latest = latestStarts.remove(job);
        waited += latest == null ? 0 : 1;
        inTime += latest == null || at.isAfter(latest) ? 0 : 1;
    }

    void ended(TraceJob job) {
        estimator.learn(workload(job), gpuHours(job), job.ending());
        renewal.learned(workload(job));
    }

    /** Updates the queued jobs' estimates from the jobs that have ended since the last call. */
    void renew(PoolState pool) {
        for (EstimateRenewal.Renewed<JobId> renewed : renewal.renew(estimator::predict, Integer.MAX_VALUE)) {
            var work = new WorkEstimate(renewed.prediction().curve());
            for (JobId id : renewed.jobs()) {
                Job job = requireNonNull(pool.backlog().place(id)).job();
                pool.apply(new Change.JobRevised(job.with(work, job.timeLimit())));
            }
        }
    }

    ReplaySchedule.PredictionAccuracy accuracy() {
        return new ReplaySchedule.PredictionAccuracy(
                100.0 * withinP90 / jobs, waited == 0 ? null : 100.0 * inTime / waited, deadlineRisks);
    }

    private double gpuHours(TraceJob job) {
        return job.duration() / Times.SECONDS_PER_HOUR * cluster.width(job);
    }

    private Workload workload(TraceJob job) {
        GpuRange gpus = cluster.range(job);
        Duration limit = cluster.timeLimit(job);
        return new Workload(
                job.type(),
                job.userOrQueue(),
                job.name(),
                gpus.min(),
                cluster.deadlines().has(job)
                        ? cluster.deadlines().estimate(job) / Times.SECONDS_PER_HOUR * cluster.width(job)
                        : null,
                null,
                DEFAULT_HOURS * gpus.min(),
                limit == null ? null : Times.hours(limit) * gpus.max());
    }
}
