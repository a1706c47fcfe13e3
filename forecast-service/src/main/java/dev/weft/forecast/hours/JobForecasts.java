package dev.weft.forecast.hours;

import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.TimeLimitChanged;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.forecasting.hours.Ending;
import dev.weft.forecasting.hours.Prediction;
import dev.weft.forecasting.hours.Workload;
import dev.weft.platform.inbox.Handler;
import dev.weft.platform.inbox.Lease;
import dev.weft.platform.outbox.Outbox;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

/** Trains the estimator on the jobs that end, and publishes an estimate for each job that is submitted. */
@Service
public class JobForecasts {
    /**
     * An estimate that is made more than this after its job was ready, as after an outage, may use jobs that ran later.
     * It would flatter the scores, so it is left out of them.
     */
    private static final Duration MAX_SCORED_DELAY = Duration.ofMinutes(1);

    private static final Duration PRUNE_EVERY = Duration.ofMinutes(5);

    private final JdbcTemplate jdbc;
    private final JobStore jobs;
    private final EstimateScores scores;
    private final PoolGpus gpus;
    private final Outbox outbox;
    private Instant nextPruning = Instant.MIN;

    JobForecasts(JdbcTemplate jdbc, JobStore jobs, EstimateScores scores, PoolGpus gpus, Outbox outbox) {
        this.jdbc = jdbc;
        this.jobs = jobs;
        this.scores = scores;
        this.gpus = gpus;
        this.outbox = outbox;
    }

    public static boolean isRelevant(Message message) {
        return message instanceof JobSubmitted
                || message instanceof JobHeld
                || message instanceof TimeLimitChanged
                || message instanceof HostRegistered
                || message instanceof HostUnregistered
                || (message instanceof JobChanged change && change.state() != JobState.QUEUED);
    }

    /** The estimate that the job would get now. Nothing is stored. */
    public EstimateQuery.Answer estimate(EstimateQuery job) {
        PoolEstimator estimates = estimates(job.pool());
        Workload workload = estimates.workload(job.user(), job.spec(), job.pools());
        Prediction prediction = estimates.predict(workload);
        return new EstimateQuery.Answer(PoolEstimator.toEstimate(workload, prediction), prediction.curve());
    }

    private PoolEstimator estimates(String pool) {
        return new PoolEstimator(pool, name -> new HistoryStore(jdbc, name), gpus::speed);
    }

    /** The handler of one partition. Call it inside the transaction that consumes its messages. */
    public Handler handler(Lease lease) {
        var queued = new QueuedJobEstimates(lease, jobs, outbox, this::estimates);
        return new Handler() {
            @Override
            public void handle(List<Message> messages) {
                record(messages, queued);
            }

            @Override
            public void tick() {
                queued.renewIfDue();
            }
        };
    }

    /** Submissions are handled last, so that their estimates use the hosts and ended jobs of the same batch. */
    private void record(List<Message> messages, QueuedJobEstimates queued) {
        var batch = new Batch(queued);
        Message.among(messages, HostRegistered.class).forEach(gpus::record);
        Message.among(messages, HostUnregistered.class).forEach(gpus::record);
        byPool(JobChanged.class, messages).forEach(batch::changed);
        byPool(JobSubmitted.class, messages).forEach(batch::submitted);
        byPool(JobHeld.class, messages).forEach(batch::held);
        byPool(TimeLimitChanged.class, messages).forEach(batch::limited);
        batch.save();
        if (Instant.now().isAfter(nextPruning)) {
            nextPruning = Instant.now().plus(PRUNE_EVERY);
            scores.prune();
            HistoryStore.prune(jdbc);
        }
    }

    private static <M extends Message> Map<String, List<M>> byPool(Class<M> kind, List<Message> messages) {
        return Message.among(messages, kind).stream().collect(Collectors.groupingBy(Message::key));
    }

    /** A job that hit its time limit also has the state failed. Its last attempt's outcome tells the two apart. */
    private static Ending ending(JobChanged end) {
        if (end.state() == JobState.SUCCEEDED) {
            return Ending.SUCCEEDED;
        }
        List<Attempt> attempts = end.attempts();
        boolean byItself = end.state() == JobState.FAILED
                && !attempts.isEmpty()
                && attempts.get(attempts.size() - 1).outcome() == Outcome.FAILED;
        return byItself ? Ending.FAILED : Ending.CUT_SHORT;
    }

    /** What one transaction has read, and has yet to write. */
    private final class Batch {
        private final Map<String, PoolEstimator> pools = new HashMap<>();
        private final Map<String, HistoryStore> histories = new HashMap<>();
        private final List<JobEstimated> toPublish = new ArrayList<>();
        private final QueuedJobEstimates queued;

        Batch(QueuedJobEstimates queued) {
            this.queued = queued;
        }

        PoolEstimator estimates(String pool) {
            return pools.computeIfAbsent(pool, name -> new PoolEstimator(name, this::histories, gpus::speed));
        }

        private HistoryStore histories(String pool) {
            return histories.computeIfAbsent(pool, name -> new HistoryStore(jdbc, name));
        }

        /** Each of the jobs has started or ended. */
        void changed(String pool, List<JobChanged> changes) {
            changes.forEach(change -> queued.of(pool).left(change.jobId()));
            jobs.started(changes.stream()
                    .filter(change -> !change.state().hasEnded())
                    .map(JobChanged::jobId)
                    .distinct()
                    .toList());
            List<JobStore.Ended> newlyEnded = jobs.ended(changes.stream()
                    .filter(change -> change.state().hasEnded())
                    .map(end -> new JobStore.Ended(end.jobId(), end.gpuHours(), ending(end)))
                    .toList());
            learn(pool, newlyEnded.stream().map(JobStore.Ended::id).toList());
        }

        void submitted(String pool, List<JobSubmitted> submissions) {
            // An array's jobs come together, and share one prediction.
            Map<Workload, Prediction> predictions = new HashMap<>();
            List<JobStore.Submitted> newJobs = jobs.submitted(
                    submissions.stream().map(job -> estimated(job, predictions)).toList(), queued.partition());
            List<String> ids =
                    newJobs.stream().map(job -> job.estimated().jobId()).toList();
            Set<String> waiting = jobs.queuedAmong(ids);
            for (JobStore.Submitted job : newJobs) {
                toPublish.add(job.estimated());
                if (waiting.contains(job.estimated().jobId())) {
                    queued.of(pool).queued(job.estimated().jobId(), job.workload(), job.prediction());
                }
            }
            learn(pool, ids.stream().filter(id -> !waiting.contains(id)).toList());
        }

        /** Nothing is stored of a held job. It is estimated again, and from then on renewed, when it is released. */
        void held(String pool, List<JobHeld> announced) {
            PoolEstimator estimates = estimates(pool);
            Map<Workload, Prediction> predictions = new HashMap<>();
            for (JobHeld held : announced) {
                Workload workload = estimates.workload(
                        held.job().user(), held.job().spec(), held.job().pools());
                Prediction prediction = predictions.computeIfAbsent(workload, estimates::predict);
                toPublish.add(new JobEstimated(
                        pool,
                        held.jobId(),
                        PoolEstimator.toEstimate(workload, prediction),
                        prediction.curve(),
                        JobEstimated.WHILE_HELD));
            }
        }

        /** An estimate is cut off at the job's time limit, so it is made again for another. */
        void limited(String pool, List<TimeLimitChanged> changes) {
            PoolEstimator estimates = estimates(pool);
            Map<String, JobStore.Queued> latest = new LinkedHashMap<>();
            changes.forEach(change -> latest.put(
                    change.jobId(),
                    new JobStore.Queued(
                            pool, change.jobId(), estimates.workload(change.user(), change.spec(), change.pools()))));
            List<JobStore.Queued> unended = jobs.revised(List.copyOf(latest.values()), queued.partition());
            List<String> ids = unended.stream().map(JobStore.Queued::id).toList();
            Map<String, Long> revisions = jobs.nextRevisions(ids);
            Set<String> waiting = jobs.queuedAmong(ids);
            Map<Workload, Prediction> predictions = new HashMap<>();
            for (JobStore.Queued job : unended) {
                Prediction prediction = predictions.computeIfAbsent(job.workload(), estimates::predict);
                toPublish.add(new JobEstimated(
                        pool,
                        job.id(),
                        PoolEstimator.toEstimate(job.workload(), prediction),
                        prediction.curve(),
                        revisions.getOrDefault(job.id(), 0L)));
                if (waiting.contains(job.id())) {
                    queued.of(pool).queued(job.id(), job.workload(), prediction);
                }
            }
        }

        private JobStore.Submitted estimated(JobSubmitted job, Map<Workload, Prediction> predictions) {
            PoolEstimator estimates = estimates(job.pool());
            Workload workload = estimates.workload(job.user(), job.spec(), job.pools());
            Prediction prediction = predictions.computeIfAbsent(workload, estimates::predict);
            return new JobStore.Submitted(
                    new JobEstimated(
                            job.pool(),
                            job.jobId(),
                            PoolEstimator.toEstimate(workload, prediction),
                            prediction.curve(),
                            0L),
                    workload,
                    prediction,
                    Instant.now().isBefore(job.readyAt().plus(MAX_SCORED_DELAY)));
        }

        private void learn(String pool, List<String> jobIds) {
            List<JobStore.FinishedRun> finishedRuns = jobs.finishedRuns(jobIds);
            for (JobStore.FinishedRun run : finishedRuns) {
                estimates(pool).learn(run);
                queued.of(pool).learned(run.workload());
            }
            scores.record(finishedRuns);
        }

        void save() {
            histories.values().forEach(HistoryStore::save);
            outbox.add(toPublish);
        }
    }
}
