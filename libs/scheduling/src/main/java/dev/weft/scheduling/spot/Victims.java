package dev.weft.scheduling.spot;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.Shares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.reservations.FitCheck;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Which spot jobs may be stopped for one waiting job. If job A may preempt job B, B can never preempt A, so preemption cannot loop. */
final class Victims {
    private final Line.Place place;
    private final Job job;
    private final Draft draft;
    private final Shares shares;
    private final boolean guaranteed;
    private final boolean vastClaim;

    private final Block setAside;
    private final Set<JobId> borrowers;
    private final IdentityHashMap<Run, Double> gpuHoursLeft;
    private final Map<String, Boolean> aboveGuarantee = new HashMap<>();

    /** @param gpuHoursLeft of each run, as far as the cycle has asked */
    Victims(Line.Place place, int width, Draft draft, FitCheck check, IdentityHashMap<Run, Double> gpuHoursLeft) {
        this.gpuHoursLeft = gpuHoursLeft;
        this.place = place;
        this.draft = draft;
        shares = check.shares();
        job = place.job();
        Claim claim = draft.claims().get(job.queue());
        borrowers = claim != null && claim.job().equals(job.id()) ? claim.borrowers() : Set.of();
        vastClaim = claim != null && claim.job().equals(job.id()) && draft.isVast(width, 1);

        guaranteed = draft.isGuaranteed(job, width);
        setAside = draft.isLarge(job, width) ? check.setAside() : Block.NONE;
    }

    boolean mayStop(Run run) {
        boolean foreign = !run.job().queue().equals(job.queue());
        if (job.tenure() == Tenure.REPLICA || (foreign && guaranteed)) {
            return isAboveGuarantee(run.job().queue());
        }
        if (foreign && !isAboveGuarantee(run.job().queue())) {
            return false;
        }
        return hasBorrowed(run) || isOutranked(run, foreign) || (!foreign && yieldsToPeer(run));
    }

    boolean isAboveGuarantee(String queue) {
        int guarantee = draft.pool().queue(queue).guaranteedGpus();
        return guarantee == 0 || aboveGuarantee.computeIfAbsent(queue, name -> draft.keeps(name) > guarantee);
    }

    private boolean hasBorrowed(Run run) {
        return (!borrowers.isEmpty() && borrowers.contains(run.job().id()))
                || (run.block().overlaps(setAside) && !draft.isLarge(run.job(), run.width()));
    }

    /** Waiting alone does not throw work away, and does not win a queue more than its share. */
    private boolean isOutranked(Run run, boolean foreign) {
        return place.band() > run.band()
                && (job.priority() > run.job().priority()
                        || (run.job().tenure() == Tenure.SPOT_SAVING && !(foreign && shares.isOver(job.queue()))));
    }

    /**
     * A job that saves gives way to a much shorter one of its band, and to a vast claimant, which would otherwise idle all
     * that it has collected. A vast job is itself spared: one wrong estimate would keep it out for days.
     */
    private boolean yieldsToPeer(Run run) {
        return run.job().tenure() == Tenure.SPOT_SAVING
                && !draft.isVast(run.width(), 1)
                && place.band() == run.band()
                && job.priority() >= run.job().priority()
                && (vastClaim || isMuchLonger(run));
    }

    private boolean isMuchLonger(Run run) {
        return run.hoursRun(draft.now())
                        >= draft.policy().leastRunInSaves()
                                * Times.hours(run.job().past().saveTime())
                && gpuHoursLeft.computeIfAbsent(
                                run,
                                key -> run.hoursLeft(draft.now(), draft.policy().orderLevel()) * run.width())
                        >= draft.policy().shorterBy() * place.gpuHours();
    }
}
