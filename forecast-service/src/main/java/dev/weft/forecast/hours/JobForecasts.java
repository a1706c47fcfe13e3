package dev.weft.forecast.hours;

import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

/** Turns the bus's messages into lessons for the estimator, and its predictions into messages. */
@Service
public class JobForecasts {
    /** An estimate made later than this, after an outage, may draw on jobs that ran after its own. It is not scored. */
    private static final Duration IN_TIME = Duration.ofMinutes(1);

    private static final Duration PRUNE_EVERY = Duration.ofMinutes(5);

    private final JdbcTemplate jdbc;
    private final JobStore jobs;
    private final JobScores scores;
    private final PoolGpus gpus;
    private final Outbox outbox;
    private Instant nextPruning = Instant.MIN;

    JobForecasts(JdbcTemplate jdbc, JobStore jobs, JobScores scores, PoolGpus gpus, Outbox outbox) {
        this.jdbc = jdbc;
        this.jobs = jobs;
        this.scores = scores;
        this.gpus = gpus;
        this.outbox = outbox;
    }

    public static boolean isNews(Message message) {
        return message instanceof JobSubmitted
                || message instanceof JobHeld
                || message instanceof HostRegistered
                || message instanceof HostUnregistered
                || (message instanceof JobChanged change && change.state() != JobState.QUEUED);
    }

    /** The estimate that the job would get now. Nothing is stored. */
    public EstimateQuery.Answer estimate(EstimateQuery job) {
        Estimates estimates = estimates(job.pool());
        Workload workload = estimates.workload(job.user(), job.spec());
        Prediction prediction = estimates.predict(workload);
        return new EstimateQuery.Answer(Estimates.shown(workload, prediction), prediction.curve());
    }

    private Estimates estimates(String pool) {
        return new Estimates(new HistoryStore(jdbc, pool), gpus.speed(pool));
    }

    /** For one partition. It must be given its messages inside the transaction that consumes them. */
    public Handler handler(Lease lease) {
        var queued = new QueuedJobs(lease, jobs, outbox, this::estimates);
        return new Handler() {
            @Override
            public void handle(List<Message> news) {
                record(news, queued);
            }

            @Override
            public void tick() {
                queued.renewIfDue();
            }
        };
    }

    /** Submissions come last, so that they use the rest. */
    private void record(List<Message> news, QueuedJobs queued) {
        var batch = new Batch(queued);
        Message.among(news, HostRegistered.class).forEach(gpus::record);
        Message.among(news, HostUnregistered.class).forEach(gpus::record);
        byPool(JobChanged.class, news).forEach(batch::changed);
        byPool(JobSubmitted.class, news).forEach(batch::submitted);
        byPool(JobHeld.class, news).forEach(batch::held);
        batch.save();
        if (Instant.now().isAfter(nextPruning)) {
            nextPruning = Instant.now().plus(PRUNE_EVERY);
            scores.prune();
            HistoryStore.prune(jdbc);
        }
    }

    private static <M extends Message> Map<String, List<M>> byPool(Class<M> kind, List<Message> news) {
        return Message.among(news, kind).stream().collect(Collectors.groupingBy(Message::key));
    }

    /** A job that ran into its time limit reads as failed too, so its last attempt tells the two apart. */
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
        private final Map<String, Estimates> pools = new HashMap<>();
        private final List<HistoryStore> histories = new ArrayList<>();
        private final List<JobEstimated> made = new ArrayList<>();
        private final QueuedJobs queued;

        Batch(QueuedJobs queued) {
            this.queued = queued;
        }

        Estimates estimates(String pool) {
            return pools.computeIfAbsent(pool, name -> {
                var store = new HistoryStore(jdbc, name);
                histories.add(store);
                return new Estimates(store, gpus.speed(name));
            });
        }

        /** Each of the jobs has started or ended. */
        void changed(String pool, List<JobChanged> changes) {
            changes.forEach(change -> queued.of(pool).left(change.jobId()));
            jobs.started(changes.stream()
                    .filter(change -> !change.state().hasEnded())
                    .map(JobChanged::jobId)
                    .distinct()
                    .toList());
            List<JobStore.Ended> news = jobs.ended(changes.stream()
                    .filter(change -> change.state().hasEnded())
                    .map(end -> new JobStore.Ended(end.jobId(), end.gpuHours(), ending(end)))
                    .toList());
            learn(pool, news.stream().map(JobStore.Ended::id).toList());
        }

        void submitted(String pool, List<JobSubmitted> submissions) {
            // An array's jobs come together, and share one prediction.
            Map<Workload, Prediction> predictions = new HashMap<>();
            List<JobStore.Submitted> news = jobs.submitted(
                    submissions.stream().map(job -> estimated(job, predictions)).toList(), queued.partition());
            List<String> ids = news.stream().map(job -> job.estimated().jobId()).toList();
            Set<String> waiting = jobs.queuedAmong(ids);
            for (JobStore.Submitted job : news) {
                made.add(job.estimated());
                if (waiting.contains(job.estimated().jobId())) {
                    queued.of(pool).queued(job.estimated().jobId(), job.workload(), job.prediction());
                }
            }
            learn(pool, ids.stream().filter(id -> !waiting.contains(id)).toList());
        }

        /** Nothing is stored of a held job. It is estimated again, and from then on renewed, when it is released. */
        void held(String pool, List<JobHeld> announced) {
            Estimates estimates = estimates(pool);
            Map<Workload, Prediction> predictions = new HashMap<>();
            for (JobHeld held : announced) {
                Workload workload =
                        estimates.workload(held.job().user(), held.job().spec());
                Prediction prediction = predictions.computeIfAbsent(workload, estimates::predict);
                made.add(new JobEstimated(
                        pool,
                        held.jobId(),
                        Estimates.shown(workload, prediction),
                        prediction.curve(),
                        JobEstimated.WHILE_HELD));
            }
        }

        private JobStore.Submitted estimated(JobSubmitted job, Map<Workload, Prediction> predictions) {
            Estimates estimates = estimates(job.pool());
            Workload workload = estimates.workload(job.user(), job.spec());
            Prediction prediction = predictions.computeIfAbsent(workload, estimates::predict);
            return new JobStore.Submitted(
                    new JobEstimated(
                            job.pool(), job.jobId(), Estimates.shown(workload, prediction), prediction.curve(), 0L),
                    workload,
                    prediction,
                    Instant.now().isBefore(job.readyAt().plus(IN_TIME)));
        }

        private void learn(String pool, List<String> jobIds) {
            List<JobStore.Lesson> lessons = jobs.lessons(jobIds);
            for (JobStore.Lesson lesson : lessons) {
                estimates(pool).learn(lesson);
                queued.of(pool).learned(lesson.workload());
            }
            scores.record(lessons);
        }

        void save() {
            histories.forEach(HistoryStore::save);
            outbox.add(made);
        }
    }
}
