package dev.weft.scheduling.outlook;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.Words;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.Work;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.Verdict;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Says why jobs wait, in the words of the {@link FitCheck} that holds them back. It holds until the pool next changes. */
public final class Obstacles {
    /** A time limit is advised for this share of the time that there is, so that it still holds when the job is sent again. */
    private static final double ADVISED_SHARE = 0.95;

    private final Draft draft;
    private final FitCheck check;
    private final MissingBlocks missing;
    private final Map<String, String> turns = new HashMap<>();

    public Obstacles(PoolState pool) {
        draft = new Draft(pool, pool.advance());
        check = new FitCheck(draft);
        missing = new MissingBlocks(draft, check);
    }

    /** Nothing, if the job can start now. */
    public Optional<Verdict.Obstacle> of(Job job) {
        Promise promise = draft.promises().get(job.id());
        if (promise != null) {
            int gpus = promise.block().width();
            List<Run> runs =
                    draft.runsOn(promise.block()).isEmpty() && !check.caps().isClear(job, gpus)
                            ? check.caps().awaited(job)
                            : draft.runsOn(promise.block());
            // Work that comes first may have taken its room under a cap. The next cycle then revokes the promise.
            return runs.isEmpty()
                    ? check.caps().refusal(job, 0)
                    : worded(
                            Verdict.Kind.MAKING_ROOM,
                            "%s %s held for it on %s, and it starts when %s %s stopped"
                                    .formatted(
                                            Words.gpus(gpus),
                                            gpus == 1 ? "is" : "are",
                                            Words.hosts(promise.block(), draft),
                                            Words.jobs(runs),
                                            runs.size() == 1 ? "has" : "have"));
        }
        if (draft.pool().inventory().hosts().isEmpty()) {
            return worded(Verdict.Kind.NO_HOSTS, "the pool has no hosts yet");
        }
        if (!(check.check(job) instanceof Verdict.Obstacle refusal)) {
            return draft.isDeferred(job.id())
                    ? worded(
                            Verdict.Kind.PLANNED,
                            planned(requireNonNull(draft.plan().get(job.id()))))
                    : Optional.empty();
        }
        int[] widths = job.gpus().widths();
        int width = check.couldStart(job)
                ? check.leastWidth(job)
                : check.placement()
                        .narrowest(job)
                        .orElse(IntStream.of(widths)
                                .filter(draft.sizes()::canHold)
                                .findFirst()
                                .orElse(widths[0]));
        Verdict.Obstacle found = missing.neverHere(job, width)
                .or(() -> check.evenWhenIdle(job, width)
                        .map(idle -> new Verdict.Obstacle(
                                idle.kind(), () -> "it does not fit even in an idle pool: " + idle.message())))
                .or(() -> refusal.kind() != Verdict.Kind.HOSTS_FULL
                        ? Optional.of(refusal)
                        : draft.pool().inventory().hasSpotRuns() ? check.byCounts(job, width, width) : Optional.empty())
                .orElseGet(() -> missing.notNow(job, width));
        found = CheckpointWaits.explain(job.needs().checkpoint(), found);
        String needs = "needs " + Words.gpus(width) + (job.needs().exclusive() ? " and the whole host" : "");
        return worded(found.kind(), needs + "; " + found.message() + advice(job) + turn(job, found.kind()));
    }

    private static Optional<Verdict.Obstacle> worded(Verdict.Kind kind, String message) {
        return Optional.of(new Verdict.Obstacle(kind, () -> message));
    }

    private String planned(PlannedStart start) {
        return start.width() == 0
                ? "the plan has better use for the free GPUs"
                : "the plan starts it in %s on %s, which gets more done than a start now"
                        .formatted(Words.time(Times.between(draft.now(), start.at())), Words.gpus(start.width()));
    }

    /** The longest time limit with which the same check lets the job start, however long it is then expected to run. */
    private String advice(Job job) {
        if (job.tenure() != Tenure.ON_DEMAND
                || !check.hasFreeBlock(job, job.gpus().min())
                || check.caps().refusal(job, job.gpus().min()).isPresent()) {
            return "";
        }
        return "; a spot job could borrow them"
                + check.dueTimes(job)
                        .mapToObj(hours -> Words.rounded(Times.ofHours(hours * ADVISED_SHARE)))
                        .filter(limit -> !limit.isZero())
                        .distinct()
                        .sorted(Comparator.reverseOrder())
                        .filter(limit -> check.check(job.with(Work.ENDLESS, limit)) instanceof Verdict.Fit)
                        .findFirst()
                        .map(limit -> ", or one with a timeLimit of " + Words.time(limit))
                        .orElse("");
    }

    /** Whose turn it is, where several users of the job's queue wait for the same GPUs. */
    private String turn(Job job, Verdict.Kind kind) {
        if (kind != Verdict.Kind.QUEUE_CAP && kind != Verdict.Kind.HOSTS_FULL) {
            return "";
        }
        return turns.computeIfAbsent(job.queue(), queue -> {
            List<Line.Place> firsts = draft.pool().backlog().lines().stream()
                    .map(Line::first)
                    .filter(first -> first.job().queue().equals(queue)
                            && first.job().tenure() != Tenure.REPLICA
                            && check.couldStart(first.job()))
                    .filter(first -> !draft.isAtUserCap(first.job()))
                    .toList();
            return firsts.stream().map(first -> first.job().owner()).distinct().count() < 2
                    ? ""
                    : "; it is user %s's turn next"
                            .formatted(firsts.stream()
                                    .reduce((one, other) -> check.shares().compare(one, other) < 0 ? one : other)
                                    .orElseThrow()
                                    .job()
                                    .owner()
                                    .user());
        });
    }
}
