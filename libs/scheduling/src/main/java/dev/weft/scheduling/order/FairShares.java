package dev.weft.scheduling.order;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Usage;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Fair share at two levels: queues are compared by their recent GPU time over their weight, and the users of a queue by
 * their recent GPU time.
 */
public final class FairShares {
    /**
     * GPUs that are held now are charged in advance for this many {@link dev.weft.scheduling.pool.Turnover}s. Each
     * start then changes the order at once, so that one owner cannot take all the free GPUs of a cycle.
     */
    private static final double LOOKAHEAD = 0.25;

    private static final double ROUNDING = 1e-9;

    /** The usage of a queue or a user. It competes with the accounts under the same parent that have a job waiting. */
    static final class Account {
        private final @Nullable Account parent;
        private final double weight;
        private double gpuHours;
        private boolean competing;
        private double competitorsGpuHours;
        private double competitorsWeight;

        Account(@Nullable Account parent, double weight, double gpuHours) {
            this.parent = parent;
            this.weight = weight;
            this.gpuHours = gpuHours;
        }

        void charge(double more) {
            gpuHours += more;
            if (parent != null) {
                parent.competitorsGpuHours += competing ? more : 0;
                parent.charge(more);
            }
        }

        void markCompeting() {
            if (parent != null && !competing) {
                competing = true;
                parent.competitorsGpuHours += gpuHours;
                parent.competitorsWeight += weight;
            }
        }

        double weightedUsage() {
            return gpuHours / weight;
        }

        /** Whether its usage for its weight is above that of its competitors together. */
        boolean isOverShare() {
            Account all = requireNonNull(parent);
            double othersWeight = all.competitorsWeight - (competing ? weight : 0);
            return othersWeight > ROUNDING
                    && weightedUsage()
                            > (all.competitorsGpuHours - (competing ? gpuHours : 0)) / othersWeight + ROUNDING;
        }
    }

    private final Draft draft;
    private final Account pool = new Account(null, 1, 0);
    private final Map<String, Account> queues = new HashMap<>();
    private final Map<JobOwner, Account> users = new HashMap<>();
    private int booked;
    private int charges;

    /**
     * @param couldStart whether a job would start in an idle pool. One that would not, or that is at a cap, does not
     *     make its owner a competitor.
     */
    public FairShares(Draft draft, Predicate<Job> couldStart) {
        this.draft = draft;
        for (WaitingLine line : draft.pool().backlog().lines()) {
            Job job = line.first().job();
            Queue queue = draft.pool().queue(job.queue());
            Account user = of(job.owner());
            if (job.preemptionClass() != PreemptionClass.REPLICA
                    && !(user.competing && of(job.queue()).competing)
                    && !draft.isAtUserCap(job)
                    && couldStart.test(job)) {
                user.markCompeting();
                if (draft.held(job.queue()) + job.gpus().min() <= queue.maxGpus()) {
                    of(job.queue()).markCompeting();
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
                        usageOf(draft.pool().queueUsage(), name)));
    }

    Account of(JobOwner owner) {
        return users.computeIfAbsent(
                owner,
                key -> new Account(of(owner.queue()), 1, usageOf(draft.pool().userUsage(), owner)));
    }

    private <K> double usageOf(Usage<K> usage, K key) {
        return usage.gpuHours(key, draft.now()) + expectedUsage(usage.held(key));
    }

    private double expectedUsage(int gpus) {
        return gpus * LOOKAHEAD * draft.pool().turnoverHours();
    }

    /** Counts the draft's latest starts. */
    void chargeNewBookings() {
        for (List<Run> runs = draft.bookings(); booked < runs.size(); booked++) {
            Run run = runs.get(booked);
            boolean joined = run.job().isFraction() && draft.runsOn(run.block()).indexOf(run) > 0;
            assumeStarted(run.job().owner(), joined ? 0 : run.block().width());
        }
    }

    /** Charges a start that has not been made, for a caller that simulates the order ahead. */
    public void assumeStarted(JobOwner owner, int gpus) {
        of(owner).charge(expectedUsage(gpus));
        charges++;
    }

    /** Counts an owner that has no job waiting as if it had one. */
    public void assumeWaiting(JobOwner owner) {
        of(owner).markCompeting();
        of(owner.queue()).markCompeting();
    }

    /** Rises whenever the order may have changed. */
    int version() {
        chargeNewBookings();
        return charges;
    }

    public boolean isOverShare(String queue) {
        chargeNewBookings();
        return of(queue).isOverShare();
    }

    public boolean isOverShare(JobOwner owner) {
        chargeNewBookings();
        return of(owner).isOverShare();
    }

    /**
     * The band with which a job is compared with the jobs of {@code other}. Ageing counts only while the job's owner is
     * within its share, or a long backlog would win that owner more than its share. Between queues, being within the
     * share is itself worth one band. An urgent deadline counts as ageing does.
     */
    public int band(WaitingLine.Place place, JobOwner other) {
        Job job = place.job();
        if (job.owner().equals(other) || place.isYielding()) {
            return place.bandWithDeadline();
        }
        int amongUsers = isOverShare(job.owner()) ? job.priority() : place.bandWithDeadline();
        return job.queue().equals(other.queue())
                ? amongUsers
                : isOverShare(job.queue()) ? job.priority() : amongUsers + 1;
    }

    /** Whether the job's deadline is urgent, and its queue and its user are both within their shares. */
    public boolean isUrgentWithinShare(WaitingLine.Place place) {
        return place.isUrgent()
                && !isOverShare(place.job().queue())
                && !isOverShare(place.job().owner());
    }

    /**
     * The band by which a job gets a claim or passes one. An urgent claimant keeps it when the shares turn, or it would
     * lose the GPUs that it has collected.
     */
    public int bandForClaims(WaitingLine.Place place) {
        boolean counts = place.isYielding()
                || isUrgentWithinShare(place)
                || (place.isUrgent() && draft.claimOf(place.job()) != null);
        return counts ? place.bandWithDeadline() : place.band();
    }

    /** {@link WaitingLine#BY_SENIORITY}, with deadlines counted. */
    public int compareSeniority(WaitingLine.Place one, WaitingLine.Place other) {
        if (one.deadline() == null && other.deadline() == null) {
            return WaitingLine.BY_SENIORITY.compare(one, other);
        }
        int order = Integer.compare(bandForClaims(other), bandForClaims(one));
        if (order == 0 && (isUrgentWithinShare(one) || isUrgentWithinShare(other))) {
            order = WaitingLine.BY_DEADLINE.compare(one, other);
        }
        return order != 0 ? order : WaitingLine.BY_SENIORITY.compare(one, other);
    }

    /**
     * Orders two waiting jobs by: unused guarantee, band, the queue's share or the user's, and then predicted GPU time
     * (within a queue) and age.
     */
    public int compare(WaitingLine.Place one, WaitingLine.Place other) {
        JobOwner mine = one.job().owner();
        JobOwner theirs = other.job().owner();
        boolean oneQueue = mine.queue().equals(theirs.queue());
        int order =
                oneQueue ? 0 : Boolean.compare(hasUnusedGuarantee(theirs.queue()), hasUnusedGuarantee(mine.queue()));
        if (order == 0) {
            order = Integer.compare(band(other, mine), band(one, theirs));
        }
        if (order == 0) {
            order = oneQueue
                    ? Boolean.compare(isOverShare(mine), isOverShare(theirs))
                    : Double.compare(
                            of(mine.queue()).weightedUsage(), of(theirs.queue()).weightedUsage());
        }
        return order != 0 ? order : (oneQueue ? WaitingLine.BY_WORK : WaitingLine.BY_SENIORITY).compare(one, other);
    }

    private boolean hasUnusedGuarantee(String queue) {
        return draft.held(queue) < draft.pool().queue(queue).guaranteedGpus();
    }
}
