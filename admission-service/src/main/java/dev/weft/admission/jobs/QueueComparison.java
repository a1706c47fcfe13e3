package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.allocator.AllocatorQueries;
import dev.weft.admission.jobs.QueueOffers.Offer;
import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.sharing.DryRun;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Makes a dry run of a job in each of its queues, and says where it should start first. */
@Component
class QueueComparison {
    /** The pools are asked one after another, so starts that are this close count as equal. */
    private static final Duration TIE = Duration.ofSeconds(5);

    /** A queue is passed over if the chance of missing the deadline is higher there than in another by more than this. */
    private static final double RISK_TIE = 0.1;

    /** The reasons with which a pool says that it cannot tell yet. */
    private static final Set<String> NO_ANSWER = Set.of("scheduler_unavailable", "recovering", "restored");

    /** The jobs last sent to a pool, of which it has said nothing yet. It has long had any that are further back. */
    private static final String LATEST = """
            select id from (
                (select id, pool, revision, queue_chosen_at as sent_at from job
                 where state = 'QUEUED' and queue_chosen_at is not null order by queue_chosen_at desc limit 256)
                union
                (select id, pool, revision, submitted_at from job
                 where state = 'QUEUED' and not held and not head order by position desc limit 128)) as sent
            where pool = ? and revision = 0 and sent_at > now() - interval '5 minutes'""";

    private final LiveStatus status;
    private final AllocatorQueries allocator;
    private final JobRows rows;
    private final JdbcTemplate jdbc;

    QueueComparison(LiveStatus status, AllocatorQueries allocator, JobRows rows, JdbcTemplate jdbc) {
        this.status = status;
        this.allocator = allocator;
        this.rows = rows;
        this.jdbc = jdbc;
    }

    /** The dry run of the queue that would be chosen, with a line for each. {@code inOne} makes that of one queue. */
    DryRun dryRun(List<Offer> offers, BiFunction<JobSubmitted, LiveStatus.PoolQuery, DryRun> inOne) {
        List<DryRun> runs = new ArrayList<>();
        List<DryRun.QueueOutlook> outlooks = new ArrayList<>();
        for (Offer offer : offers) {
            if (offer.job() == null) {
                ApiProblem why = requireNonNull(offer.refusal()).problem();
                outlooks.add(new DryRun.QueueOutlook(
                        offer.queue(), offer.pool(), null, new Reason(why.code(), why.detail()), null));
            } else {
                DryRun run = inOne.apply(offer.job(), afterLatest(allocator::dryRun));
                runs.add(run);
                outlooks.add(new DryRun.QueueOutlook(
                        offer.queue(), offer.pool(), run.estimate(), run.reason(), run.expectedStart()));
            }
        }
        return first(runs).among(outlooks);
    }

    /** For a request that waits. Empty if a pool that may be the best does not answer in time. */
    Optional<DryRun> quickly(List<JobSubmitted> offers) {
        List<DryRun> runs = new ArrayList<>();
        for (JobSubmitted offer : offers) {
            DryRun run = status.dryRun(offer, Optional.empty(), afterLatest(allocator::dryRun));
            if (!isAnswer(run)) {
                return Optional.empty();
            }
            runs.add(run);
            if (startsAtOnce(run) && isAsSafeAs(run, 0)) {
                break;
            }
        }
        return Optional.of(first(runs));
    }

    /**
     * For a stored job. Empty unless every pool answers, since after a restore any of them may yet find that the job has
     * run there.
     *
     * @param silentPools a pool that does not answer is added to it
     */
    Optional<DryRun> patiently(List<JobSubmitted> offers, Set<String> silentPools) {
        List<DryRun> runs = new ArrayList<>();
        for (JobSubmitted offer : offers) {
            DryRun run = status.dryRun(offer, Optional.empty(), afterLatest(allocator::patientDryRun));
            if (!isAnswer(run)) {
                silentPools.add(offer.pool());
                return Optional.empty();
            }
            runs.add(run);
        }
        return Optional.of(first(runs));
    }

    /** Without the latest jobs, a burst would all find the same GPUs idle. */
    private LiveStatus.PoolQuery afterLatest(LiveStatus.PoolQuery pool) {
        return question -> pool.ask(question.behind(latestIn(question.job().pool())));
    }

    private List<DryRun.Question> latestIn(String pool) {
        return rows.findAllById(jdbc.query(LATEST, (row, number) -> row.getString(1), pool)).stream()
                .sorted(Comparator.comparingLong(JobRow::position))
                .map(row -> new DryRun.Question(row.submission(null), row.view().estimate(), null, List.of()))
                .toList();
    }

    private static boolean isAnswer(DryRun run) {
        return run.reason() == null || !NO_ANSWER.contains(run.reason().code());
    }

    static boolean startsAtOnce(DryRun run) {
        return run.reason() == null && run.expectedStart() != null;
    }

    /**
     * The earliest start, and of equal ones the first. No start at all, as in a pool without hosts, comes last. A deadline
     * counts before that, since an early start on slow GPUs may still end too late.
     */
    static DryRun first(List<DryRun> runs) {
        double leastRisk = runs.stream()
                .flatMap(run -> Stream.ofNullable(run.deadlineRisk()))
                .reduce(1.0, Math::min);
        return runs.stream()
                .filter(run -> isAsSafeAs(run, leastRisk))
                .reduce((best, run) -> isSooner(run, best) ? run : best)
                .orElseThrow();
    }

    private static boolean isAsSafeAs(DryRun run, double risk) {
        return run.deadlineRisk() == null || run.deadlineRisk() <= risk + RISK_TIE;
    }

    private static boolean isSooner(DryRun run, DryRun other) {
        Instant start = run.expectedStart();
        Instant otherStart = other.expectedStart();
        return start != null
                && !startsAtOnce(other)
                && (startsAtOnce(run) || otherStart == null || start.plus(TIE).isBefore(otherStart));
    }
}
