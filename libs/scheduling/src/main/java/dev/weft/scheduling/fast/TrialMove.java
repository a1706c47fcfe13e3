package dev.weft.scheduling.fast;

import static dev.weft.scheduling.fast.BlockChooser.ShortestGap.SHORTEST_GAP;

/**
 * One move in progress: a copy of the current schedule, and the jobs that have been removed from it and wait to be
 * placed again. Most moves lose, so a move is abandoned as soon as the remaining jobs are unlikely to make up the loss.
 */
final class TrialMove {
    private final Candidate[] jobs;
    private final StepPrices prices;
    private final RepeatableRandom random;
    private final JobSchedule current;
    private final JobSchedule schedule;

    private final double[] usualRank;

    // The waiting jobs, highest rank first.
    private final int[] waiting;
    private final double[] rank;
    private int waitingCount;

    /** The lowest value of the schedule at which the move is accepted. */
    private double minValue;
    /** An optimistic estimate of what the waiting jobs will add. */
    private double optimisticGain;

    TrialMove(JobSchedule current, StepPrices prices, RepeatableRandom random) {
        this.current = current;
        this.prices = prices;
        this.random = random;
        jobs = current.fixedWork().prepared().jobs();
        schedule = new JobSchedule(current.fixedWork());
        usualRank = new double[jobs.length];
        for (int job = 0; job < jobs.length; job++) {
            usualRank[job] = StrictMath.log(jobs[job].job().priority())
                    + SearchTuning.SIZE_BIAS * StrictMath.log(jobs[job].work());
        }
        waiting = new int[jobs.length];
        rank = new double[jobs.length];
    }

    JobSchedule schedule() {
        return schedule;
    }

    void begin(double minValue) {
        this.minValue = minValue;
        schedule.setTo(current);
        waitingCount = 0;
        optimisticGain = 0;
    }

    void removeForReinsertion(int job) {
        schedule.remove(job);
        enqueue(job);
    }

    /** Places the waiting jobs again, with a few that had been left out. Returns whether the move is accepted. */
    boolean finish() {
        retryLeftOut();
        double priceWeight = random.chance(SearchTuning.PRICED_MOVE_SHARE) ? SearchTuning.PRICE_WEIGHT : 0;
        for (int turn = 0; turn < waitingCount; turn++) {
            if (schedule.value() + optimisticGain < minValue) {
                return false;
            }
            int job = waiting[turn];
            optimisticGain -= optimisticReward(job);
            schedule.put(job, schedule.bestSlot(job, prices, priceWeight, SHORTEST_GAP));
        }
        return schedule.value() >= minValue;
    }

    private void retryLeftOut() {
        int left = SearchTuning.RETRIED_JOBS;
        int job = random.below(jobs.length);
        for (int seen = 0; seen < jobs.length && left > 0; seen++) {
            if (current.slotOf(job).isEmpty() && schedule.slotOf(job).isEmpty()) {
                enqueue(job);
                left--;
            }
            job = job + 1 == jobs.length ? 0 : job + 1;
        }
    }

    private double optimisticReward(int job) {
        double before = current.slotOf(job).reward();
        return before + SearchTuning.OPTIMISM * (jobs[job].idealReward() - before);
    }

    private void enqueue(int job) {
        double noisyRank = usualRank[job] + SearchTuning.RANK_NOISE * random.fraction();
        int at = waitingCount++;
        for (; at > 0 && rank[at - 1] < noisyRank; at--) {
            rank[at] = rank[at - 1];
            waiting[at] = waiting[at - 1];
        }
        rank[at] = noisyRank;
        waiting[at] = job;
        optimisticGain += optimisticReward(job);
    }
}
