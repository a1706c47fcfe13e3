package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides when replicas must return GPUs to another queue. They may borrow that queue's idle guarantee, because a
 * service can be shrunk on demand.
 */
public final class ReplicaLoans {
    private final Draft draft;
    private final Predicate<Job> couldStart;

    ReplicaLoans(Draft draft, Predicate<Job> couldStart) {
        this.draft = draft;
        this.couldStart = couldStart;
    }

    /** Refuses a replica that would borrow GPUs which the guarantee's owner has work waiting for. */
    Optional<FitResult.Obstacle> refusal(Job replica, int gpus) {
        for (Queue owner : draft.pool().queues()) {
            int requestedOfGuarantee = owner.name().equals(replica.queue()) || draft.isGuaranteed(replica, gpus)
                    ? 0
                    : requestedOfGuarantee(owner);
            if (requestedOfGuarantee > 0 && needsReplicasToLeave(owner, requestedOfGuarantee + gpus)) {
                return Optional.of(new FitResult.Obstacle(
                        FitResult.Kind.GUARANTEED,
                        () ->
                                "queue %s waits for %d of its guarantee, which goes before replicas beyond that of queue %s"
                                        .formatted(owner.name(), requestedOfGuarantee, replica.queue())));
            }
        }
        return Optional.empty();
    }

    /** How much of the queue's unused guarantee its waiting work could use. */
    private int requestedOfGuarantee(Queue owner) {
        int unused = owner.guaranteedGpus() - draft.held(owner.name());
        if (unused <= 0) {
            return 0;
        }
        return Math.min(
                unused,
                draft.pool().backlog().lines().stream()
                        .filter(line -> line.first().job().queue().equals(owner.name())
                                && isWithinGuarantee(line.first().job()))
                        .flatMap(line -> line.bySeniority().stream()
                                .map(WaitingLine.Place::job)
                                .filter(job -> draft.isWaiting(job.id()))
                                .limit(unused))
                        .mapToInt(job -> job.gpus().min())
                        .sum());
    }

    private boolean isWithinGuarantee(Job job) {
        return draft.isGuaranteed(job, job.gpus().min())
                && (job.preemptionClass() == PreemptionClass.REPLICA
                        ? !draft.pool().isFailing(job)
                        : !draft.isAtUserCap(job))
                && couldStart.test(job);
    }

    /**
     * Whether the owner would still lack {@code gpus} after its {@code reclaimWithin}, if spot jobs were preempted and
     * short jobs had ended but all replicas stayed.
     */
    public boolean needsReplicasToLeave(Queue owner, int gpus) {
        GpuSet working = draft.working();
        Map<String, Integer> held = new HashMap<>();
        Map<String, Integer> lasting = new HashMap<>();
        Set<Block> shared = new HashSet<>();
        Set<Block> sharedForLong = new HashSet<>();
        draft.staying().forEach(run -> {
            boolean whole = !run.job().isFraction();
            if (whole || shared.add(run.block())) {
                held.merge(run.job().queue(), working.count(run.block()), Integer::sum);
            }
            if (!run.job().preemptionClass().isSpot()
                    && !endsInTime(run, owner)
                    && (whole || sharedForLong.add(run.block()))) {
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

    /** Whether the run is an on-demand job that is likely enough to end within the owner's {@code reclaimWithin}. */
    public boolean endsInTime(Run run, Queue owner) {
        return run.job().preemptionClass() == PreemptionClass.ON_DEMAND
                && run.job()
                                .chanceOfOutlasting(
                                        run.width(),
                                        run.hoursRun(draft.now()),
                                        Times.hours(owner.reclaimWithin()),
                                        owner.strict())
                        <= SchedulerTuning.DEFAULT_RISK;
    }
}
