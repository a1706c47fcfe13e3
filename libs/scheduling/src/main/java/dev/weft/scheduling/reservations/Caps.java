package dev.weft.scheduling.reservations;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The caps of a job's queue and of its user. A replica counts towards the first alone. */
public final class Caps {
    /** GPUs under the caps that are kept for a job or a replica that comes first. */
    record Kept(Job job, int gpus) {}

    private record Cap(Verdict.Kind kind, String holder, int most, int held, Predicate<Job> counts) {
        int gpusOf(Stream<Run> runs) {
            return runs.filter(run -> counts.test(run.job()))
                    .mapToInt(run -> run.block().width())
                    .sum();
        }
    }

    private final Draft draft;
    private final Function<Job, List<Kept>> keptFrom;
    private final Map<String, Integer> replicaGpus = new HashMap<>();
    private int version = -1;

    Caps(Draft draft, Function<Job, List<Kept>> keptFrom) {
        this.draft = draft;
        this.keptFrom = keptFrom;
    }

    private List<Cap> of(Job job) {
        Queue queue = draft.pool().queue(job.queue());
        List<Cap> caps = new ArrayList<>();
        if (queue.maxGpus() < Queue.NO_CAP) {
            caps.add(new Cap(
                    Verdict.Kind.QUEUE_CAP,
                    "queue " + job.queue(),
                    queue.maxGpus(),
                    draft.held(job.queue()),
                    other -> other.queue().equals(job.queue())));
        }
        if (queue.maxGpusPerUser() < Queue.NO_CAP && job.tenure() != Tenure.REPLICA) {
            caps.add(new Cap(
                    Verdict.Kind.USER_CAP,
                    "user " + job.owner().user(),
                    queue.maxGpusPerUser(),
                    draft.held(job.owner()),
                    other -> other.tenure() != Tenure.REPLICA && other.owner().equals(job.owner())));
        }
        return caps;
    }

    /** The GPUs that the job may still take. */
    public int room(Job job) {
        int room = Queue.NO_CAP;
        for (Cap cap : of(job)) {
            room = Math.min(room, cap.most() - cap.held());
        }
        return room;
    }

    /** The GPUs that it could take once all jobs have ended. A replica has no end to wait for. */
    public int roomWhenIdle(Job job) {
        int room = Queue.NO_CAP;
        for (Cap cap : of(job)) {
            room = Math.min(room, cap.most() - ofReplicas(cap));
        }
        return room;
    }

    private int ofReplicas(Cap cap) {
        if (version != draft.version()) {
            version = draft.version();
            replicaGpus.clear();
        }
        return cap.kind() == Verdict.Kind.USER_CAP
                ? 0
                : replicaGpus.computeIfAbsent(
                        cap.holder(),
                        holder -> cap.gpusOf(
                                draft.staying().filter(run -> run.job().tenure() == Tenure.REPLICA)));
    }

    public Optional<Verdict.Obstacle> refusal(Job job, int gpus) {
        for (Cap cap : of(job)) {
            if (cap.held() + gpus > cap.most()) {
                return Optional.of(obstacle(cap, ""));
            }
            Optional<Kept> kept = kept(job, cap).filter(first -> cap.held() + gpus + first.gpus() > cap.most());
            if (kept.isPresent()) {
                return Optional.of(obstacle(
                        cap,
                        ", and keeps %d for %s, which comes first"
                                .formatted(kept.get().gpus(), kept.get().job().id())));
            }
        }
        return Optional.empty();
    }

    private Optional<Kept> kept(Job job, Cap cap) {
        return keptFrom.apply(job).stream()
                .filter(first -> cap.counts().test(first.job()))
                .max(Comparator.comparingInt(Kept::gpus));
    }

    private Verdict.Obstacle obstacle(Cap cap, String more) {
        return new Verdict.Obstacle(
                cap.kind(),
                () -> "%s holds %d of its cap of %d%s%s"
                        .formatted(
                                cap.holder(),
                                cap.held(),
                                cap.most(),
                                ofReplicas(cap) == 0 ? "" : ", " + ofReplicas(cap) + " of them in replicas",
                                more));
    }

    /**
     * The runs that must stop for the job to have {@code gpus} under its caps: those that are {@code going} anyway, and as few more as will do. Empty if the {@code candidates}, cheapest first, are not enough, or if the room would go to another.
     */
    public Optional<List<Run>> victims(Job job, int gpus, List<Run> going, Stream<Run> candidates) {
        if (refusal(job, gpus).isEmpty()) {
            return Optional.of(going);
        } else if (of(job).stream().anyMatch(cap -> kept(job, cap).isPresent())) {
            return Optional.empty();
        }
        List<Run> victims = new ArrayList<>(going);
        candidates.filter(run -> !going.contains(run)).forEachOrdered(run -> {
            if (passed(job, gpus, victims).anyMatch(cap -> cap.counts().test(run.job()))) {
                victims.add(run);
            }
        });
        // A wide victim can make the cheaper ones before it needless.
        for (int index = victims.size() - 1; index >= going.size(); index--) {
            Run spared = victims.remove(index);
            if (passed(job, gpus, victims).findAny().isPresent()) {
                victims.add(index, spared);
            }
        }
        return passed(job, gpus, victims).findAny().isPresent() ? Optional.empty() : Optional.of(victims);
    }

    private Stream<Cap> passed(Job job, int gpus, List<Run> victims) {
        return of(job).stream()
                .filter(cap -> cap.held() + gpus - cap.gpusOf(Stream.concat(leaving(), victims.stream())) > cap.most());
    }

    /** A run on a silent host may take any time to leave. */
    private Stream<Run> leaving() {
        return draft.leaving().filter(run -> draft.working().contains(run.block()));
    }

    /** Whether a job that was promised {@code gpus} can take them now, beside the work that really runs. */
    public boolean isClear(Job job, int gpus) {
        return of(job).stream()
                .allMatch(cap -> gpus
                                + cap.gpusOf(Stream.concat(
                                        draft.pool().inventory().runs().stream(), draft.started().stream()))
                        <= cap.most());
    }

    /** The runs that are leaving room under its caps for a job with a promise. None, if that will not be enough. */
    public List<Run> awaited(Job job) {
        return passed(job, 0, List.of()).findAny().isPresent()
                ? List.of()
                : leaving().filter(run -> run.job().queue().equals(job.queue())).toList();
    }
}
