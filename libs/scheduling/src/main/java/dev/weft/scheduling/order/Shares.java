package dev.weft.scheduling.order;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Owner;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Usage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** How the queues that want GPUs stand against their weights, and the users of each against each other. */
public final class Shares {
    /** In turnovers. GPUs that are held now count as this much use to come, so that one cycle's starts are shared out too. */
    private static final double LOOKAHEAD = 0.25;

    private static final double ROUNDING = 1e-9;

    /** What a queue or a user has had. Its rivals are those under the same parent that could use more. */
    static final class Account {
        private final @Nullable Account parent;
        private final double weight;
        private double gpuHours;
        private boolean rival;
        private double rivalsGpuHours;
        private double rivalsWeight;

        Account(@Nullable Account parent, double weight, double gpuHours) {
            this.parent = parent;
            this.weight = weight;
            this.gpuHours = gpuHours;
        }

        void charge(double more) {
            gpuHours += more;
            if (parent != null) {
                parent.rivalsGpuHours += rival ? more : 0;
                parent.charge(more);
            }
        }

        void becomeRival() {
            if (parent != null && !rival) {
                rival = true;
                parent.rivalsGpuHours += gpuHours;
                parent.rivalsWeight += weight;
            }
        }

        double level() {
            return gpuHours / weight;
        }

        /** Whether it has had more than its weight's share of what it and its rivals have had. */
        boolean isOver() {
            Account all = requireNonNull(parent);
            double othersWeight = all.rivalsWeight - (rival ? weight : 0);
            return othersWeight > ROUNDING
                    && level() > (all.rivalsGpuHours - (rival ? gpuHours : 0)) / othersWeight + ROUNDING;
        }
    }

    private final Draft draft;
    private final Account pool = new Account(null, 1, 0);
    private final Map<String, Account> queues = new HashMap<>();
    private final Map<Owner, Account> users = new HashMap<>();
    private int booked;
    private int charges;

    /** @param couldStart whether other jobs' ends are all that a job waits for. If not, or at a cap, it makes nobody a rival. */
    public Shares(Draft draft, Predicate<Job> couldStart) {
        this.draft = draft;
        for (Line line : draft.pool().backlog().lines()) {
            Job job = line.first().job();
            Queue queue = draft.pool().queue(job.queue());
            Account user = of(job.owner());
            if (job.tenure() != Tenure.REPLICA
                    && !(user.rival && of(job.queue()).rival)
                    && !draft.isAtUserCap(job)
                    && couldStart.test(job)) {
                user.becomeRival();
                if (draft.held(job.queue()) + job.gpus().min() <= queue.maxGpus()) {
                    of(job.queue()).becomeRival();
                }
            }
        }
    }

    Account of(String queue) {
        return queues.computeIfAbsent(
                queue,
                name -> new Account(
                        pool,
                        draft.pool().queue(name).weight(),
                        use(draft.pool().queueUsage(), name)));
    }

    Account of(Owner owner) {
        return users.computeIfAbsent(
                owner, key -> new Account(of(owner.queue()), 1, use(draft.pool().userUsage(), owner)));
    }

    private <K> double use(Usage<K> usage, K key) {
        return usage.gpuHours(key, draft.now()) + toCome(usage.held(key));
    }

    private double toCome(int gpus) {
        return gpus * LOOKAHEAD * draft.pool().turnoverHours();
    }

    /** Counts the draft's latest starts. */
    void catchUp() {
        for (List<Run> runs = draft.bookings(); booked < runs.size(); booked++) {
            assumeStarted(
                    runs.get(booked).job().owner(), runs.get(booked).block().width());
        }
    }

    /** For a caller that looks ahead in the order. */
    public void assumeStarted(Owner owner, int gpus) {
        of(owner).charge(toCome(gpus));
        charges++;
    }

    /** Rises whenever the order may have changed. */
    int version() {
        catchUp();
        return charges;
    }

    public boolean isOver(String queue) {
        catchUp();
        return of(queue).isOver();
    }

    public boolean isOver(Owner owner) {
        catchUp();
        return of(owner).isOver();
    }

    /**
     * The band in which a job meets the jobs of another owner. Waiting counts only for an owner that is not over its
     * share, or a long backlog would win it more. Among queues, an unused share is itself worth one band.
     */
    public int band(Line.Place place, Owner other) {
        Job job = place.job();
        if (job.owner().equals(other)) {
            return place.band();
        }
        int amongUsers = isOver(job.owner()) ? job.priority() : place.band();
        return job.queue().equals(other.queue()) ? amongUsers : isOver(job.queue()) ? job.priority() : amongUsers + 1;
    }

    /** The order of any two waiting jobs: guarantees, band, the queue's share, the user's, predicted GPU time, age. */
    public int compare(Line.Place one, Line.Place other) {
        Owner mine = one.job().owner();
        Owner theirs = other.job().owner();
        boolean oneQueue = mine.queue().equals(theirs.queue());
        int order =
                oneQueue ? 0 : Boolean.compare(hasUnusedGuarantee(theirs.queue()), hasUnusedGuarantee(mine.queue()));
        if (order == 0) {
            order = Integer.compare(band(other, mine), band(one, theirs));
        }
        if (order == 0) {
            order = oneQueue
                    ? Boolean.compare(isOver(mine), isOver(theirs))
                    : Double.compare(
                            of(mine.queue()).level(), of(theirs.queue()).level());
        }
        return order != 0 ? order : (oneQueue ? Line.BY_WORK : Line.BY_SENIORITY).compare(one, other);
    }

    private boolean hasUnusedGuarantee(String queue) {
        return draft.held(queue) < draft.pool().queue(queue).guaranteedGpus();
    }
}
