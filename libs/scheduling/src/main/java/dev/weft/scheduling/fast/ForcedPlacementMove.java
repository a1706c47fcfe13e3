package dev.weft.scheduling.fast;

import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The search's large move: one job takes a random slot regardless of the other jobs, and those in its way are removed
 * and placed again.
 */
final class ForcedPlacementMove {
    private static final int ENTRIES_PER_JOB = 8;

    private final FixedWork fixedWork;
    private final Candidate[] jobs;
    private final RelaxedSolution relaxed;
    private final JobSchedule current;
    private final TrialMove trial;
    private final IntConsumer evict;
    private final RepeatableRandom random;
    private final BlockChooser atRandom;
    /**
     * Job indices, each repeated in proportion to the job's ideal reward, so that a uniform draw favours the jobs that
     * matter most.
     */
    private final int[] weightedJobs;

    /** Where the forced job looks for its slot. It has only the holds and the running jobs, since all else can move. */
    private final JobSchedule emptySchedule;

    /** Null if the services cannot be moved from their first layout. */
    private final @Nullable ServiceShift shift;

    ForcedPlacementMove(JobSchedule current, TrialMove trial, RelaxedSolution relaxed, RepeatableRandom random) {
        this.current = current;
        this.trial = trial;
        this.relaxed = relaxed;
        this.random = random;
        fixedWork = current.fixedWork();
        jobs = fixedWork.prepared().jobs();
        evict = trial::removeForReinsertion;
        atRandom = new BlockChooser.AtRandom(random);
        weightedJobs = weightedJobs(fixedWork.prepared());
        emptySchedule = new JobSchedule(fixedWork);
        emptySchedule.removeServices();
        shift = fixedWork.serviceMasks().isEmpty() ? null : new ServiceShift(emptySchedule);
    }

    private static int[] weightedJobs(PreparedProblem prepared) {
        Candidate[] jobs = prepared.jobs();
        int[] weightedJobs = new int[ENTRIES_PER_JOB * jobs.length];
        double rewardPerEntry = prepared.idealValue() / weightedJobs.length;
        double covered = jobs[0].idealReward();
        int job = 0;
        for (int entry = 0; entry < weightedJobs.length; entry++) {
            while (job + 1 < jobs.length && covered < (entry + 0.5) * rewardPerEntry) {
                covered += jobs[++job].idealReward();
            }
            weightedJobs[entry] = job;
        }
        return weightedJobs;
    }

    /** Begins a trial move. Returns false if the drawn slot is not worth trying, or the services cannot leave it. */
    boolean begin(double minValue) {
        int job = weightedJobs[random.below(weightedJobs.length)];
        Slot old = current.slotOf(job);
        Slot slot = drawSlot(jobs[job]);
        if (slot.isEmpty()
                || slot.isSameAs(old)
                || relaxed.surplus(old) - relaxed.surplus(slot)
                        > SearchTuning.MAX_SURPLUS_LOSS * (relaxed.bound() - minValue)) {
            return false;
        }
        trial.begin(minValue);
        JobSchedule schedule = trial.schedule();
        schedule.remove(job);
        removeAffectedJobs(schedule, old, slot);
        if (shift != null && schedule.serviceMasks().collidesWith(slot) && !shift.makeRoom(schedule, slot, evict)) {
            return false;
        }
        schedule.put(job, slot);
        return true;
    }

    private Slot drawSlot(Candidate job) {
        Shape bestShape = job.shapes()[0];
        int bestStart = SlotFinder.NEVER;
        double best = Double.NEGATIVE_INFINITY;
        for (int draw = SearchTuning.DRAWS; draw > 0; draw--) {
            Shape shape = job.shapes()[random.below(job.shapes().length)];
            int start = fixedWork.supply().firstStart(shape, Math.max(job.earliest(), drawStep()));
            if (start != SlotFinder.NEVER) {
                double surplus = fixedWork.prepared().rewards().of(shape, start)
                        - relaxed.prices().of(shape, start);
                if (surplus > best) {
                    best = surplus;
                    bestShape = shape;
                    bestStart = start;
                }
            }
        }
        return emptySchedule.firstSlot(bestShape, bestStart, atRandom);
    }

    private int drawStep() {
        Slot other =
                random.chance(SearchTuning.RANDOM_START_SHARE) ? Slot.NONE : current.slotOf(random.below(jobs.length));
        return other.isEmpty() ? random.below(fixedWork.prepared().steps()) : other.start();
    }

    private void removeAffectedJobs(JobSchedule schedule, Slot old, Slot slot) {
        double small =
                SearchTuning.SMALL_JOB_SHARE * slot.reward() * Math.min(1, SearchTuning.SHORT_QUEUE / jobs.length);
        for (int job = 0; job < jobs.length; job++) {
            Slot other = schedule.slotOf(job);
            boolean inTheWay = other.runsDuring(slot.start(), slot.end())
                    && (other.reward() < small || other.block().intersects(slot.block()));
            if (inTheWay || other.follows(old, SearchTuning.FOLLOWER_GAP_STEPS)) {
                trial.removeForReinsertion(job);
            }
        }
        for (int job = jobs.length - 1; schedule.overhangOf(slot) > schedule.overhangRoom(); job--) {
            if (schedule.overhangOf(schedule.slotOf(job)) > 0) {
                trial.removeForReinsertion(job);
            }
        }
    }
}
