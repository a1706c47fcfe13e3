package dev.weft.scheduling.spot;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import dev.weft.scheduling.reservations.FitCheck;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Which spot jobs may be stopped for one waiting job. If job A may preempt job B, B can never preempt A, so preemption cannot loop. */
final class PreemptionRules {
    private final WaitingLine.Place place;
    private final Job job;
    private final Draft draft;
    private final FairShares shares;
    private final boolean guaranteed;
    private final boolean hasVeryWideClaim;

    private final Block largeJobHosts;
    private final Set<JobId> borrowers;
    private final IdentityHashMap<Run, Double> gpuHoursLeft;
    private final Map<String, Boolean> aboveGuarantee = new HashMap<>();

    /**
     * @param gpuHoursLeft a cache of each run's remaining work, shared for the cycle
     */
    PreemptionRules(
            WaitingLine.Place place,
            int width,
            Draft draft,
            FitCheck check,
            IdentityHashMap<Run, Double> gpuHoursLeft) {
        this.gpuHoursLeft = gpuHoursLeft;
        this.place = place;
        this.draft = draft;
        shares = check.shares();
        job = place.job();
        Claim claim = draft.claimOf(job);
        borrowers = claim != null ? claim.borrowers() : Set.of();
        hasVeryWideClaim = claim != null && draft.isVeryWide(width, 1);

        guaranteed = draft.isGuaranteed(job, width);
        largeJobHosts = draft.isLarge(job, width) ? check.largeJobHosts() : Block.NONE;
    }

    boolean mayStop(Run run) {
        boolean otherQueue = !run.job().queue().equals(job.queue());
        if (job.preemptionClass() == PreemptionClass.REPLICA || (otherQueue && guaranteed)) {
            return isAboveGuarantee(run.job().queue());
        }
        if (otherQueue && !isAboveGuarantee(run.job().queue())) {
            return false;
        }
        return hasBorrowed(run) || isOutranked(run, otherQueue) || (!otherQueue && yieldsToPeer(run));
    }

    boolean isAboveGuarantee(String queue) {
        int guarantee = draft.pool().queue(queue).guaranteedGpus();
        return guarantee == 0 || aboveGuarantee.computeIfAbsent(queue, name -> draft.heldAfterStops(name) > guarantee);
    }

    private boolean hasBorrowed(Run run) {
        return (!borrowers.isEmpty() && borrowers.contains(run.job().id()))
                || (run.block().overlaps(largeJobHosts) && !draft.isLarge(run.job(), run.width()));
    }

    /**
     * A higher band is enough if the priority is higher too. A band won only by ageing is enough only if the victim
     * saves its work, and does not let a queue that is over its share preempt another queue. An urgent job within its
     * share counts as having its queue's highest priority, unless it is spot: its victim could then stop it in turn.
     */
    private boolean isOutranked(Run run, boolean otherQueue) {
        if (job.preemptionClass() == PreemptionClass.ON_DEMAND
                && shares.isUrgentWithinShare(place)
                && place.bandWithDeadline() > run.band()
                && draft.pool().queue(job.queue()).maxPriority() > run.job().priority()) {
            return true;
        }
        return place.band() > run.band()
                && (job.priority() > run.job().priority()
                        || (run.job().preemptionClass() == PreemptionClass.SPOT_SAVING
                                && !(otherQueue && shares.isOverShare(job.queue()))));
    }

    /**
     * Within a band, a job that saves gives way to a much shorter job, and to a very wide claimant, which would
     * otherwise keep all the GPUs that it has collected idle. A very wide job is never the victim, since after one
     * wrong estimate it could wait for days to get its block back.
     */
    private boolean yieldsToPeer(Run run) {
        return run.job().preemptionClass() == PreemptionClass.SPOT_SAVING
                && !draft.isVeryWide(run.width(), 1)
                && place.band() == run.band()
                && job.priority() >= run.job().priority()
                && (hasVeryWideClaim || isMuchLonger(run));
    }

    private boolean isMuchLonger(Run run) {
        return run.hoursRun(draft.now())
                        >= SchedulerTuning.MIN_RUN_IN_SAVE_TIMES
                                * Times.hours(run.job().past().saveTime())
                && gpuHoursLeft.computeIfAbsent(
                                run, key -> run.hoursLeft(draft.now(), SchedulerTuning.ORDER_QUANTILE) * run.width())
                        >= SchedulerTuning.PREEMPTION_LENGTH_RATIO * place.gpuHours();
    }
}
