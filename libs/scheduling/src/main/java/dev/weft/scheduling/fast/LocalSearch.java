package dev.weft.scheduling.fast;

/**
 * A ruin-and-recreate search with threshold accepting. A move removes some jobs and places them again. It is kept if it
 * loses less than a random share of a threshold, which falls as the search goes on. Accepting small losses lets the
 * search leave a local optimum.
 */
final class LocalSearch {
    /**
     * The threshold is tuned for this many placed jobs. With more, a move changes a smaller part of the schedule, so
     * the threshold is lowered in proportion.
     */
    private static final double REFERENCE_JOBS = 12;

    private final JobSchedule best;
    private final RelaxedSolution relaxed;
    private final int jobs;
    private final RepeatableRandom random = new RepeatableRandom();
    private final JobSchedule current;
    private final TrialMove trial;
    private final ForcedPlacementMove forcedMove;

    private LocalSearch(JobSchedule best, RelaxedSolution relaxed) {
        this.best = best;
        this.relaxed = relaxed;
        jobs = relaxed.bids().size();
        current = new JobSchedule(best.fixedWork());
        current.setTo(best);
        trial = new TrialMove(current, relaxed.prices(), random);
        forcedMove = new ForcedPlacementMove(current, trial, relaxed, random);
    }

    /** Changes the schedule only if it finds a better one. It stops early on reaching the upper bound. */
    static void improve(JobSchedule schedule, RelaxedSolution relaxed, int moves) {
        if (moves > 0 && JobSchedule.beats(relaxed.bound(), schedule.value())) {
            new LocalSearch(schedule, relaxed).run(moves);
        }
    }

    private void run(int moves) {
        double threshold = firstThreshold();
        double cooling = StrictMath.pow(SearchTuning.LAST_THRESHOLD, 1.0 / moves);
        int returnAt = (int) (moves * SearchTuning.RETURN_TO_BEST_AT);
        for (int move = 0; move < moves && JobSchedule.beats(relaxed.bound(), best.value()); move++) {
            if (move == returnAt) {
                moveTo(best);
            }
            double minValue = current.value() - threshold * random.fraction();
            if (ruin(minValue) && trial.finish()) {
                moveTo(trial.schedule());
            }
            threshold *= cooling;
        }
    }

    private double firstThreshold() {
        int placed = 1;
        for (int job = 0; job < jobs; job++) {
            placed += best.slotOf(job).isEmpty() ? 0 : 1;
        }
        return SearchTuning.FIRST_THRESHOLD * best.value() / placed * REFERENCE_JOBS / placed;
    }

    private void moveTo(JobSchedule schedule) {
        current.setTo(schedule);
        if (current.beats(best)) {
            best.setTo(current);
        }
    }

    private boolean ruin(double minValue) {
        if (random.chance(SearchTuning.FORCED_MOVE_SHARE)) {
            return forcedMove.begin(minValue);
        }
        trial.begin(minValue);
        clearTimeSpan();
        return true;
    }

    private void clearTimeSpan() {
        int steps = best.fixedWork().prepared().steps();
        Slot first = current.slotOf(random.below(jobs));
        int from = first.isEmpty() ? random.below(steps) : first.start();
        int to = from + 1 + random.below(1 + (int) (steps * SearchTuning.MAX_SPAN));
        int left = 2 + random.below(SearchTuning.MAX_CLEARED - 1);
        int job = random.below(jobs);
        for (int seen = 0; seen < jobs && left > 0; seen++) {
            if (current.slotOf(job).runsDuring(from - 1, to)) {
                trial.removeForReinsertion(job);
                left--;
            }
            job = job + 1 == jobs ? 0 : job + 1;
        }
    }
}
