package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Replicas may borrow other queues' idle guarantees, since their services can give them back. This says when they must. */
public final class ReplicaLoans {
    private final Draft draft;
    private final Predicate<Job> couldStart;

    ReplicaLoans(Draft draft, Predicate<Job> couldStart) {
        this.draft = draft;
        this.couldStart = couldStart;
    }

    /** Present if the replica would borrow GPUs that their owner is waiting for. */
    Optional<Verdict.Obstacle> refusal(Job replica, int gpus) {
        for (Queue owner : draft.pool().queues()) {
            int asked = owner.name().equals(replica.queue()) || draft.isGuaranteed(replica, gpus) ? 0 : asked(owner);
            if (asked > 0 && isOverdrawn(owner, asked + gpus)) {
                return Optional.of(new Verdict.Obstacle(
                        Verdict.Kind.GUARANTEED,
                        () ->
                                "queue %s waits for %d of its guarantee, which goes before replicas beyond that of queue %s"
                                        .formatted(owner.name(), asked, replica.queue())));
            }
        }
        return Optional.empty();
    }

    /** The part of its guarantee that the queue has work waiting for. */
    private int asked(Queue owner) {
        int unused = owner.guaranteedGpus() - draft.held(owner.name());
        if (unused <= 0) {
            return 0;
        }
        return Math.min(
                unused,
                draft.pool().backlog().lines().stream()
                        .filter(line -> line.first().job().queue().equals(owner.name())
                                && isOwed(line.first().job()))
                        .flatMap(line -> line.bySeniority().stream()
                                .map(Line.Place::job)
                                .filter(job -> draft.isWaiting(job.id()))
                                .limit(unused))
                        .mapToInt(job -> job.gpus().min())
                        .sum());
    }

    private boolean isOwed(Job job) {
        return draft.isGuaranteed(job, job.gpus().min())
                && (job.tenure() == Tenure.REPLICA ? !draft.pool().isFailing(job) : !draft.isAtUserCap(job))
                && couldStart.test(job);
    }

    /** Whether the owner would lack {@code gpus} even after its {@code reclaimWithin}, unless replicas leave. */
    public boolean isOverdrawn(Queue owner, int gpus) {
        GpuSet working = draft.working();
        Map<String, Integer> held = new HashMap<>();
        Map<String, Integer> lasting = new HashMap<>();
        draft.staying().forEach(run -> {
            held.merge(run.job().queue(), working.count(run.block()), Integer::sum);
            if (!run.job().tenure().isSpot() && !endsInTime(run, owner)) {
                lasting.merge(run.job().queue(), working.count(run.block()), Integer::sum);
            }
        });
        int taken = held.entrySet().stream()
                .mapToInt(queue -> Math.max(
                        lasting.getOrDefault(queue.getKey(), 0),
                        Math.min(
                                queue.getValue(),
                                draft.pool().queue(queue.getKey()).guaranteedGpus())))
                .sum();
        return taken + gpus > working.count();
    }

    /** Whether the run is an on-demand job that will be gone as soon as the owner asks of its borrowers. */
    public boolean endsInTime(Run run, Queue owner) {
        return run.job().tenure() == Tenure.ON_DEMAND
                && run.job()
                                .outlasts(
                                        run.width(),
                                        run.hoursRun(draft.now()),
                                        Times.hours(owner.reclaimWithin()),
                                        owner.strict())
                        <= draft.policy().risk();
    }
}
