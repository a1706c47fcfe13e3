package dev.weft.allocator.pool.queries;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.jobs.JobHistory;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.scheduling.outlook.DeadlineRisk;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The chances that some jobs and arrays miss their deadlines. It reads the pool when it is made, between cycles, and the
 * risks of waiting jobs are worked out later, on any thread.
 */
final class DeadlineRisks {
    private final Instant now;
    private final Map<String, Double> known = new HashMap<>();
    private final Map<String, Set<Instant>> deadlines = new HashMap<>();
    private final List<Waiting> waiting = new ArrayList<>();

    /**
     * @param askedId the job's id, or its array's
     * @param finishBy the job's own, which is later than the scheduler's for one that others of its array wait for
     * @param rounds how many jobs like it must run one after another, itself included
     */
    private record Waiting(String askedId, WaitingLine.Place place, boolean held, Instant finishBy, int rounds) {}

    private DeadlineRisks(Instant now) {
        this.now = now;
    }

    /** An array's risk is the highest that one of its jobs has, or has together with the jobs behind it. */
    static DeadlineRisks of(Collection<String> ids, RecordReader records, PoolState state, Instant now) {
        var risks = new DeadlineRisks(now);
        for (String id : ids) {
            Stream.concat(Stream.of(id), records.held().membersOf(id).stream())
                    .flatMap(jobId -> records
                            .findJob(jobId)
                            .or(() -> records.held().find(jobId).map(held -> TrackedJob.of(held.job(), null)))
                            .stream())
                    .forEach(job -> risks.add(id, job, state, !job.id().equals(id)));
        }
        return risks;
    }

    /** Of a job, or the first job of an array, that has been tried on a copy of the pool. */
    static DeadlineRisks ofTrial(TrackedJob job, PoolState trial, Instant now) {
        var risks = new DeadlineRisks(now);
        risks.add(job.id(), job, trial, true);
        return risks;
    }

    private void add(String askedId, TrackedJob job, PoolState state, boolean forArray) {
        Instant finishBy = job.finishBy();
        if (finishBy == null) {
            return;
        }
        deadlines.computeIfAbsent(askedId, any -> new HashSet<>()).add(finishBy);
        var id = new JobId(job.id());
        // While a job runs, the jobs that wait speak for the array's later rounds.
        JobArray array = forArray && job.launch() == null ? job.submission().array() : null;
        Run run = state.inventory().run(id);
        Optional<WaitingLine.Place> place = state.place(id);
        JobHistory.RetryBackoff setback = job.history().setback();
        if (run != null) {
            Instant due = shared(run.startedAt(), finishBy, rounds(run.job(), array, state));
            var own = new Run(run.job().withFinishBy(due), run.block(), run.width(), run.startedAt(), run.band());
            note(askedId, DeadlineRisk.of(own, now));
        } else if (place.isPresent()) {
            waiting.add(new Waiting(
                    askedId,
                    place.get(),
                    state.held().get(id) != null,
                    finishBy,
                    rounds(place.get().job(), array, state)));
        } else if (setback != null && now.isBefore(setback.notBefore())) {
            var start = new Projection.Start(setback.notBefore(), setback.notBefore());
            note(askedId, riskFrom(start, null, job.forScheduler(Set.of()), finishBy, 1));
        }
    }

    private void note(String askedId, OptionalDouble risk) {
        risk.ifPresent(value -> known.merge(askedId, value, Math::max));
    }

    /** The rounds in which a job and those behind it in its array run, if the queue may use all of the pool. */
    private static int rounds(Job job, @Nullable JobArray array, PoolState state) {
        if (array == null) {
            return 1;
        }
        double atOnce = Math.min(requireNonNullElse(array.maxRunning(), array.count()), mostAtOnce(job, state));
        return 1 + (int) (array.behind() / Math.max(1, Math.floor(atOnce)));
    }

    private static double mostAtOnce(Job job, PoolState state) {
        Needs needs = job.needs();
        if (job.isCpuOnly()) {
            return state.inventory().hosts().stream()
                            .mapToDouble(host -> host.resources().cores())
                            .sum()
                    / Math.max(1, needs.resources().cores());
        }
        Queue queue = state.queue(job.queue());
        int gpus = Math.min(state.inventory().sizes().total(), Math.min(queue.maxGpus(), queue.maxGpusPerUser()));
        return gpus / (job.gpus().min() * needs.gpuFraction());
    }

    /** The job's deadline, or those of the array's jobs. */
    Set<Instant> deadlinesOf(String askedId) {
        return deadlines.getOrDefault(askedId, Set.of());
    }

    boolean needsOutlook() {
        return !waiting.isEmpty();
    }

    /** By the id that was asked about. A job whose start is not known has none. */
    Map<String, Double> given(Outlook outlook) {
        Map<String, Double> risks = new HashMap<>(known);
        for (Waiting job : waiting) {
            riskOf(job, outlook).ifPresent(risk -> risks.merge(job.askedId(), risk, Math::max));
        }
        // Further digits would say nothing, and 0 and 1 are kept for what is certain.
        risks.replaceAll((id, risk) ->
                risk <= 0 || risk >= 1 ? risk : Math.max(1, Math.min(999, Math.round(risk * 1000))) / 1000.0);
        return risks;
    }

    private Optional<Double> riskOf(Waiting job, Outlook outlook) {
        Job scheduled = job.place().job();
        Optional<Projection.Start> start = outlook.start(job.place(), job.held());
        if (start.isEmpty() || (job.rounds() == 1 && job.finishBy().equals(scheduled.finishBy()))) {
            return outlook.deadlineRisk(job.place(), job.held());
        }
        Instant reservedFor = outlook.reservedStart(job.place(), job.held()).orElse(null);
        return Optional.of(riskFrom(start.get(), reservedFor, scheduled, job.finishBy(), job.rounds())
                .orElseThrow());
    }

    /** Rounds are taken to be equally long, so each has an equal part of the wait and of the time that is left. */
    private OptionalDouble riskFrom(
            Projection.Start start, @Nullable Instant reservedFor, Job job, Instant finishBy, int rounds) {
        return DeadlineRisk.of(
                job.withFinishBy(shared(now, finishBy, rounds)),
                job.gpus().min(),
                new Projection.Start(shared(now, start.expected(), rounds), shared(now, start.latest(), rounds)),
                reservedFor == null ? null : shared(now, reservedFor, rounds),
                now);
    }

    /** The end of the first of several equal parts of a span. */
    private static Instant shared(Instant from, Instant to, int parts) {
        return from.plus(Duration.between(from, to).dividedBy(parts));
    }
}
