package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WorkEstimate;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether running jobs may have a longer time limit. They may not keep GPUs beyond the time at which a reservation
 * counts on having them back. Whatever its estimate says, such a job is taken to use all the time that it asks for.
 */
public final class LimitExtension {
    /** Far below any limit's precision, and far above the rounding of hours. */
    private static final double MOMENT_HOURS = Times.hours(Duration.ofMillis(1));

    private final Draft draft;
    private final FitCheck check;

    /** The pool as it would be with the longer limits. */
    private final Draft extended;

    private final List<Reservation> amounts;
    private final List<Reservation> blocks;
    private final List<DeadlineRecalls.Need> deadlines;

    /**
     * Why a job may not have the limit.
     *
     * @param until when the job must have ended
     * @param longest the longest limit that would do, which is at least the present one
     * @param cause who needs the GPUs then
     */
    public record Refusal(JobId job, Instant until, Duration longest, String cause) {}

    /** In {@code hours} from now, an owner needs a run's GPUs. */
    private record Recall(double hours, String cause) {}

    private LimitExtension(PoolState pool, Instant now, List<Run> runs, @Nullable Duration limit) {
        draft = new Draft(pool, now);
        check = new FitCheck(draft);
        PoolState trial = pool.copy(() -> now, 0);
        runs.forEach(run -> trial.apply(new Change.JobRevised(run.job().with(WorkEstimate.ENDLESS, limit))));
        extended = new Draft(trial, now);
        amounts =
                Reservations.ofAmounts(draft).stream().map(this::lessTimeWaited).toList();
        deadlines = DeadlineRecalls.needing(runs, draft, check);
        List<Reservation> moved = Reservations.ofFixedBlocks(extended);
        List<Reservation> present = check.blocksBesideClaims();
        blocks = present.stream()
                .filter(kept -> kept.kind() != FitResult.Kind.DRAINING)
                .filter(kept ->
                        kept.kind() != FitResult.Kind.SERVICE_PEAK || keptBy(moved, kept) < keptBy(present, kept))
                .toList();
    }

    /**
     * Why the jobs may not all have the limit, which is null for none. A job that is not running will be checked when it
     * starts.
     */
    public static Optional<Refusal> refusal(PoolState pool, Collection<JobId> jobs, @Nullable Duration limit) {
        List<Run> runs = jobs.stream()
                .flatMap(id -> Stream.ofNullable(pool.inventory().run(id)))
                .filter(run -> run.job().preemptionClass() != PreemptionClass.REPLICA)
                .filter(run -> run.job().with(run.job().work(), limit).hasLongerLimitThan(run.job()))
                .toList();
        if (runs.isEmpty()) {
            return Optional.empty();
        }
        var extension = new LimitExtension(pool, pool.advance(), runs, limit);
        return runs.stream()
                .flatMap(extension::refusals)
                .filter(refusal -> limit == null || limit.compareTo(refusal.longest()) > 0)
                .min(Comparator.comparing(Refusal::longest));
    }

    private Stream<Refusal> refusals(Run run) {
        Duration present = requireNonNull(run.job().timeLimit());
        double left = Math.max(0, Times.hours(present) - run.hoursRun(draft.now()));
        // All lenders but a deadline can stop a spot job, whatever its limit.
        Stream<Recall> others = run.job().preemptionClass().isSpot()
                ? Stream.empty()
                : Stream.of(drains(run, present), claims(run), blocks(run, left), amounts(run, left).stream())
                        .flatMap(recalls -> recalls);
        return Stream.concat(others, deadlines(run, left)).map(recall -> {
            Instant until = draft.now().plus(Times.ofHours(recall.hours()));
            Duration fits = Duration.between(run.startedAt(), until).truncatedTo(ChronoUnit.SECONDS);
            // A job that was slow to launch outlasts its limit as it is counted here, and must not gain by
            // that.
            Duration longest = recall.hours() == 0 ? present : Collections.max(List.of(present, fits));
            return new Refusal(run.job().id(), run.startedAt().plus(longest), longest, recall.cause());
        });
    }

    /** A drain that has fallen due still counts, since a job that was slow to launch ends later than its limit says. */
    private Stream<Recall> drains(Run run, Duration present) {
        return run.block().parts().stream()
                .map(part -> draft.pool().inventory().host(part.host()))
                .flatMap(host -> Stream.ofNullable(host.drainAt())
                        .filter(at -> !run.startedAt().plus(present).isAfter(at))
                        .map(at ->
                                new Recall(Times.hours(draft.now(), at), "host " + host.name() + " is drained then")));
    }

    /** Only a borrower is bound. A claim was made knowing that it has to wait for the other jobs on its block. */
    private Stream<Recall> claims(Run run) {
        return draft.claims().values().stream()
                .filter(claim -> claim.borrowers().contains(run.job().id())
                        && claim.block().overlaps(run.block()))
                .map(claim -> Reservations.of(claim, draft, check.shares()))
                .map(kept -> recall(kept, kept.hours()));
    }

    private Stream<Recall> blocks(Run run, double left) {
        return blocks.stream()
                .filter(kept -> kept.block().overlaps(run.block()) && left <= kept.hours() + MOMENT_HOURS)
                .filter(kept -> kept.acceptedRisk().from(run.job(), run.width()) < Reservation.LAST_RESORT)
                .map(kept -> recall(
                        kept,
                        kept.kind() == FitResult.Kind.LARGE_JOB_HOSTS
                                ? lessLongestWait(
                                        kept.hours(),
                                        job -> draft.isLarge(job, job.gpus().min()))
                                : kept.hours()));
    }

    private Stream<Recall> deadlines(Run run, double left) {
        return deadlines.stream()
                .filter(need -> !run.job().isCpuOnly()
                        && left <= Times.hours(draft.now(), need.last().startBy()) + MOMENT_HOURS
                        && DeadlineRecalls.binds(need, run, draft, check))
                .map(DeadlineRecalls.Need::safe)
                .map(booking -> new Recall(
                        Times.hours(draft.now(), booking.startBy()),
                        "%s needs %s by then to meet its deadline"
                                .formatted(booking.job().id().value(), ReasonText.gpus(booking.gpus()))));
    }

    private Recall recall(Reservation kept, double hours) {
        return new Recall(hours, "they are kept for " + kept.purpose(draft));
    }

    /** The GPUs of the blocks that the service has by the time of {@code rise}. They may move to others that are free. */
    private static int keptBy(List<Reservation> all, Reservation rise) {
        return all.stream()
                .filter(kept ->
                        kept.kind() == rise.kind() && kept.owner().equals(rise.owner()) && kept.hours() <= rise.hours())
                .mapToInt(kept -> kept.block().width())
                .sum();
    }

    /** The first time after its present limit at which the run would leave a service or a guarantee too few GPUs. */
    private Optional<Recall> amounts(Run run, double left) {
        Job job = run.job();
        if (amounts.isEmpty() || job.isCpuOnly()) {
            return Optional.empty();
        }
        var others = new ReservedAmounts(
                extended, amounts, left, other -> !other.job().id().equals(job.id()));
        Block joined = draft.pool().inventory().sharersOf(run).isEmpty() ? Block.NONE : run.block();
        int gpus = draft.working().count(run.block());
        return others.dueHours(job)
                .sorted()
                .boxed()
                .flatMap(hours -> others
                        .refusal(
                                job.with(WorkEstimate.ENDLESS, Times.ofHours(hours + 2 * MOMENT_HOURS)),
                                run.width(),
                                gpus,
                                joined,
                                Map.of(),
                                true)
                        .map(obstacle -> new Recall(hours, obstacle.message()))
                        .stream())
                .findFirst();
    }

    /**
     * A guarantee is due {@code reclaimWithin} after its owner asks. Counted from now, it would always lie that far ahead, and
     * small extensions could keep its owner waiting for ever.
     */
    private Reservation lessTimeWaited(Reservation kept) {
        if (kept.kind() != FitResult.Kind.GUARANTEED) {
            return kept;
        }
        double hours = lessLongestWait(
                kept.hours(),
                job -> job.queue().equals(kept.owner())
                        && draft.isGuaranteed(job, job.gpus().min()));
        var amount = new Reservation.Amount(hours, kept.amounts().get(0).gpus(), 0);
        return new Reservation(kept.kind(), kept.owner(), kept.block(), List.of(amount), kept.acceptedRisk());
    }

    private double lessLongestWait(double hours, Predicate<Job> isOwners) {
        double waited = draft.pool().backlog().lines().stream()
                .filter(line -> {
                    Job first = line.first().job();
                    return isOwners.test(first) && !draft.isAtUserCap(first) && check.couldStart(first);
                })
                .flatMap(line -> line.bySeniority().stream())
                .mapToDouble(place -> Times.hours(place.job().past().queuedAt(), draft.now()))
                .max()
                .orElse(0);
        return Math.max(0, hours - waited);
    }
}
