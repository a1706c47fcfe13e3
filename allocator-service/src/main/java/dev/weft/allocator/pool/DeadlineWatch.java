package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.monitoring.HostMonitor;
import dev.weft.allocator.pool.queries.PoolQueries;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RecordListener;
import dev.weft.allocator.pool.restore.RestoreRecovery;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Warns when the risk of missing a deadline rises, and when one is missed. An array is warned as a whole. It stores
 * nothing: a new leader warns again, and admission knows the repeats by their causes.
 */
public final class DeadlineWatch implements RecordListener {
    /** A warning is sent when the risk reaches each of these. */
    private static final List<Double> STEPS = List.of(0.1, 0.25, 0.5, 0.75, 0.9);

    /** A risk that stays below this for {@link #CALM_FOR} is warned of afresh when it rises again. */
    private static final double CALM = 0.05;

    private static final Duration CALM_FOR = Duration.ofMinutes(10);

    /** From this risk on, a deadline counts as at risk in the metrics. */
    private static final double LIKELY_MISSED = 0.5;

    private final PoolRecords records;
    private final PoolQueries queries;
    private final HostMonitor hosts;
    private final RestoreRecovery recovery;
    private final InstantSource clock;
    private final Map<Deadline, Watched> watched = new HashMap<>();

    /** {@code id} is a job's or an array's. */
    private record Deadline(String id, String queue, Instant finishBy) {
        static Optional<Deadline> of(TrackedJob job) {
            String id = JobArray.Member.parse(job.id())
                    .map(JobArray.Member::arrayId)
                    .orElse(job.id());
            return Optional.ofNullable(job.finishBy())
                    .map(finishBy -> new Deadline(id, job.spec().queue(), finishBy));
        }

        String shown() {
            return finishBy.truncatedTo(ChronoUnit.SECONDS).toString();
        }
    }

    private static final class Watched {
        double risk;
        int stepsTold;
        boolean missTold;

        @Nullable
        Instant calmSince;

        /** Tells the warnings of one rise from those of an earlier one. Empty for the first. */
        String rise = "";
    }

    DeadlineWatch(
            PoolRecords records,
            PoolQueries queries,
            HostMonitor hosts,
            RestoreRecovery recovery,
            InstantSource clock) {
        this.records = records;
        this.queries = queries;
        this.hosts = hosts;
        this.recovery = recovery;
        this.clock = clock;
    }

    /**
     * Begins a check. Call this between cycles, then the supplier on any thread, which is the slow part, and then what that
     * returns between cycles again.
     */
    public Supplier<Runnable> check() {
        if (!hosts.haveAllReported() || recovery.blocksAllWork()) {
            // Jobs may have ended unheard, and the plan lacks hosts.
            return () -> () -> {};
        }
        Map<Deadline, Watched> open = new LinkedHashMap<>();
        Stream.concat(
                        records.jobs().stream().filter(job -> !job.progress().cancelled()),
                        records.held().withDeadlines().stream().map(held -> TrackedJob.of(held.job(), null)))
                .flatMap(job -> Deadline.of(job).stream())
                .forEach(deadline -> open.put(deadline, watched.computeIfAbsent(deadline, any -> new Watched())));
        watched.keySet().retainAll(open.keySet());
        Instant now = clock.instant();
        open.forEach((deadline, state) -> {
            if (!deadline.finishBy().isAfter(now)) {
                tellMiss(deadline, state);
            }
        });
        Set<String> ahead = open.keySet().stream()
                .filter(deadline -> deadline.finishBy().isAfter(now))
                .map(Deadline::id)
                .collect(Collectors.toSet());
        Supplier<Map<String, Double>> risks = queries.deadlineRisks(ahead);
        return () -> {
            Map<String, Double> found = risks.get();
            return () -> conclude(open, found);
        };
    }

    private void conclude(Map<Deadline, Watched> open, Map<String, Double> risks) {
        open.forEach((deadline, state) -> {
            Double risk = risks.get(deadline.id());
            if (risk != null && !state.missTold && isUnended(deadline.id())) {
                observe(deadline, state, risk);
            }
        });
        queries.setDeadlinesAtRisk(open.entrySet().stream()
                .filter(entry -> entry.getValue().risk >= LIKELY_MISSED)
                .collect(Collectors.groupingBy(entry -> entry.getKey().queue(), Collectors.counting())));
    }

    private boolean isUnended(String id) {
        return records.findJob(id).isPresent()
                || records.held().find(id).isPresent()
                || records.held().sizeOf(id) > 0;
    }

    /** Only a step that two checks in a row have reached counts, since a job's estimate comes a moment after the job. */
    private void observe(Deadline deadline, Watched state, double risk) {
        Instant now = clock.instant();
        double lasting = Math.min(state.risk, risk);
        int steps = (int) STEPS.stream().filter(step -> step <= lasting).count();
        state.risk = risk;
        state.calmSince = risk < CALM ? requireNonNullElse(state.calmSince, now) : null;
        if (state.calmSince != null && !now.isBefore(state.calmSince.plus(CALM_FOR))) {
            state.stepsTold = 0;
            state.rise = " since " + state.calmSince;
        } else if (steps > state.stepsTold) {
            state.stepsTold = steps;
            // A new leader knows of no rise but the first, and may find the risk at any lower step.
            List<String> covered = IntStream.rangeClosed(1, steps)
                    .mapToObj(step -> riskCause(deadline, step))
                    .toList();
            String message = "the chance of missing its deadline of %s has risen to %d%%"
                    .formatted(deadline.shown(), Math.round(risk * 100));
            records.send(new JobWarned(
                    records.pool(),
                    deadline.id(),
                    riskCause(deadline, steps) + state.rise,
                    new Reason("deadline_at_risk", message),
                    covered));
        }
    }

    private static String riskCause(Deadline deadline, int step) {
        return "deadline " + deadline.finishBy() + " risk step " + step;
    }

    private void tellMiss(Deadline deadline, Watched state) {
        state.risk = 1;
        if (!state.missTold) {
            state.missTold = true;
            records.send(new JobWarned(
                    records.pool(),
                    deadline.id(),
                    "deadline " + deadline.finishBy() + " missed",
                    new Reason("deadline_missed", "it had not ended by its deadline of " + deadline.shown())));
        }
    }

    /** A job may pass its deadline and end between two checks, or while no allocator runs. */
    @Override
    public void jobChanged(TrackedJob job) {
        LaunchedAttempt launch = job.launch();
        if (job.finishBy() != null
                && launch != null
                && job.state().hasEnded()
                && !job.progress().cancelled()) {
            Instant end = launch.attempt().endedAt();
            Deadline.of(job)
                    .filter(deadline -> end != null && end.isAfter(deadline.finishBy()))
                    .ifPresent(deadline -> tellMiss(deadline, watched.computeIfAbsent(deadline, any -> new Watched())));
        }
    }
}
