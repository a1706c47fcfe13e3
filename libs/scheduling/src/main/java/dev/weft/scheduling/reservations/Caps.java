package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.SharedGpus;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Enforces the GPU caps of a job's queue and of its user. A replica counts only towards its queue's cap. */
public final class Caps {
    /** Room under the caps that is kept for a job or a replica that goes first. */
    private record KeptRoom(Job job, int gpus) {}

    private record Cap(FitResult.Kind kind, String holder, int limit, int held, Predicate<Job> counts) {
        int gpusOf(Stream<Run> runs) {
            return SharedGpus.heldBy(runs.filter(run -> counts.test(run.job())));
        }
    }

    private final Draft draft;
    private final FitCheck check;
    private final Map<String, Integer> replicaGpus = new HashMap<>();
    private int version = -1;

    Caps(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
    }

    private List<Cap> of(Job job) {
        Queue queue = draft.pool().queue(job.queue());
        List<Cap> caps = new ArrayList<>();
        if (queue.maxGpus() < Queue.NO_CAP) {
            caps.add(new Cap(
                    FitResult.Kind.QUEUE_CAP,
                    "queue " + job.queue(),
                    queue.maxGpus(),
                    draft.held(job.queue()),
                    other -> other.queue().equals(job.queue())));
        }
        if (queue.maxGpusPerUser() < Queue.NO_CAP && job.preemptionClass() != PreemptionClass.REPLICA) {
            caps.add(new Cap(
                    FitResult.Kind.USER_CAP,
                    "user " + job.owner().user(),
                    queue.maxGpusPerUser(),
                    draft.held(job.owner()),
                    other -> other.preemptionClass() != PreemptionClass.REPLICA
                            && other.owner().equals(job.owner())));
        }
        return caps;
    }

    /** How many more GPUs the job's caps allow now. */
    public int room(Job job) {
        int room = Queue.NO_CAP;
        for (Cap cap : of(job)) {
            room = Math.min(room, cap.limit() - cap.held());
        }
        return room;
    }

    /** How many GPUs its caps would allow once all jobs have ended. Replicas still count, since they do not end. */
    public int roomWhenIdle(Job job) {
        int room = Queue.NO_CAP;
        for (Cap cap : of(job)) {
            room = Math.min(room, cap.limit() - ofReplicas(cap));
        }
        return room;
    }

    private int ofReplicas(Cap cap) {
        if (version != draft.version()) {
            version = draft.version();
            replicaGpus.clear();
        }
        return cap.kind() == FitResult.Kind.USER_CAP
                ? 0
                : replicaGpus.computeIfAbsent(
                        cap.holder(),
                        holder -> cap.gpusOf(
                                draft.staying().filter(run -> run.job().preemptionClass() == PreemptionClass.REPLICA)));
    }

    public Optional<FitResult.Obstacle> refusal(Job job, int gpus) {
        for (Cap cap : of(job)) {
            if (cap.held() + gpus > cap.limit()) {
                return Optional.of(obstacle(cap, ""));
            }
            Optional<KeptRoom> kept = kept(job, cap).filter(first -> cap.held() + gpus + first.gpus() > cap.limit());
            if (kept.isPresent()) {
                return Optional.of(obstacle(
                        cap,
                        ", and keeps %d for %s, which comes first"
                                .formatted(kept.get().gpus(), kept.get().job().id())));
            }
        }
        return Optional.empty();
    }

    private Optional<KeptRoom> kept(Job job, Cap cap) {
        return keptFrom(job).stream()
                .filter(first -> cap.counts().test(first.job()))
                .max(Comparator.comparingInt(KeptRoom::gpus));
    }

    /**
     * A claimant's room under the caps is kept from the jobs that its claim binds. The room for the next waiting
     * replicas is kept from on-demand jobs.
     */
    private List<KeptRoom> keptFrom(Job job) {
        List<KeptRoom> kept = new ArrayList<>();
        Claim claim = draft.claims().get(job.queue());
        if (job.preemptionClass() != PreemptionClass.REPLICA
                && claim != null
                && !draft.isDeferred(claim.job())
                && check.binds(claim, job)
                && isCollecting(claim)) {
            Job claimant = draft.job(claim.job());
            kept.add(new KeptRoom(claimant, draft.beyondAwaited(claimant, check.minWidth(claimant))));
        }
        if (job.preemptionClass() == PreemptionClass.ON_DEMAND) {
            check.nextReplicas()
                    .filter(replica -> !draft.pool().isFailing(replica) && check.couldStart(replica))
                    .forEach(replica ->
                            kept.add(new KeptRoom(replica, replica.gpus().min())));
        }
        return kept;
    }

    /**
     * Whether waiting can help the claimant. With no block and no running job, only a service keeps it out, and may do
     * so for ever.
     */
    private boolean isCollecting(Claim claim) {
        return claim.block().width() > 0
                || draft.runsAndStarts()
                        .anyMatch(run -> run.job().preemptionClass() != PreemptionClass.REPLICA
                                && !run.job().isCpuOnly());
    }

    private FitResult.Obstacle obstacle(Cap cap, String more) {
        return new FitResult.Obstacle(
                cap.kind(),
                () -> "%s holds %d of its cap of %d%s%s"
                        .formatted(
                                cap.holder(),
                                cap.held(),
                                cap.limit(),
                                ofReplicas(cap) == 0 ? "" : ", " + ofReplicas(cap) + " of them in replicas",
                                more));
    }

    /**
     * The runs that must stop for the job to have {@code gpus} under its caps: those {@code alreadyChosen}, and as few
     * more of the {@code candidates} (cheapest first) as will do. Empty if the candidates are not enough, or if the
     * freed room is kept for another job.
     */
    public Optional<List<Run>> victims(Job job, int gpus, List<Run> alreadyChosen, Stream<Run> candidates) {
        if (refusal(job, gpus).isEmpty()) {
            return Optional.of(alreadyChosen);
        } else if (of(job).stream().anyMatch(cap -> kept(job, cap).isPresent())) {
            return Optional.empty();
        }
        List<Run> victims = new ArrayList<>(alreadyChosen);
        candidates.filter(run -> !alreadyChosen.contains(run)).forEachOrdered(run -> {
            if (exceededCaps(job, gpus, victims).anyMatch(cap -> cap.counts().test(run.job()))) {
                victims.add(run);
            }
        });
        // A wide victim can make the cheaper ones that were chosen before it unnecessary.
        for (int index = victims.size() - 1; index >= alreadyChosen.size(); index--) {
            Run spared = victims.remove(index);
            if (exceededCaps(job, gpus, victims).findAny().isPresent()) {
                victims.add(index, spared);
            }
        }
        return exceededCaps(job, gpus, victims).findAny().isPresent() ? Optional.empty() : Optional.of(victims);
    }

    private Stream<Cap> exceededCaps(Job job, int gpus, List<Run> victims) {
        return of(job).stream()
                .filter(cap -> cap.held()
                                + gpus
                                - SharedGpus.freedBy(
                                        Stream.concat(leaving(), victims.stream())
                                                .filter(run -> cap.counts().test(run.job())),
                                        draft)
                        > cap.limit());
    }

    /** Leaves out the runs on hosts that are out of use, since an unreachable host may take any time to stop one. */
    private Stream<Run> leaving() {
        return draft.leaving().filter(run -> draft.working().contains(run.block()));
    }

    /**
     * Whether a job that was promised {@code gpus} stays within its caps if it starts now. Stopping runs count, and
     * other promises do not.
     */
    public boolean hasRoomNow(Job job, int gpus) {
        return of(job).stream().allMatch(cap -> gpus + cap.gpusOf(draft.runsAndStarts()) <= cap.limit());
    }

    /**
     * The stopping runs whose room under the caps a promised job waits for. Empty if their leaving will not be enough.
     */
    public List<Run> awaitedRuns(Job job) {
        return exceededCaps(job, 0, List.of()).findAny().isPresent()
                ? List.of()
                : leaving().filter(run -> run.job().queue().equals(job.queue())).toList();
    }
}
