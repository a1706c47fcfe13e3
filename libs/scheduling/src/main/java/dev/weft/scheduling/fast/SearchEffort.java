package dev.weft.scheduling.fast;

/**
 * How much computation a plan gets. It is given in counts and not in time, so that a plan never depends on the machine.
 *
 * @param rounds the iterations that compute the prices; with none, prices are not used
 * @param bidders the most jobs that are sampled for those iterations
 * @param moves how many moves the local search tries
 */
record SearchEffort(int rounds, int bidders, int moves) {
    /** With fewer moves there is no search: a few random moves would spoil the packing for almost no gain. */
    private static final int MIN_SEARCH_MOVES = 32;

    /** Prices that only guide a search need fewer rounds than those from which the final schedule is built. */
    private static final int SEARCH_ROUNDS = 18;

    private static final int DRAFT_ROUNDS = 30;

    /** The most work, in jobs × steps, for one round of pricing. */
    private static final int BID_BUDGET = 16_000;

    private static final int MIN_BIDDERS = 50;

    /** With more jobs, the schedule built from the prices is nearly optimal and one move changes too little to help. */
    private static final int MAX_JOBS_TO_SEARCH = 500;

    /** The search's budget, in jobs × moves, for a pool of up to {@link #SMALL_POOL_GPUS} GPUs. */
    private static final int SMALL_POOL_BUDGET = 17_000;

    private static final int SMALL_POOL_GPUS = 16;

    /** The budget grows with the pool's size, up to this factor. */
    private static final double MAX_GROWTH = 2.5;

    /** A move costs as much as handling every job plus this many more. */
    private static final int MOVE_OVERHEAD = 25;

    /** Beyond this many steps, a move's cost grows in proportion to the horizon. */
    private static final int USUAL_STEPS = 48;

    static SearchEffort of(PreparedProblem prepared, int moves) {
        return new SearchEffort(moves < MIN_SEARCH_MOVES ? 0 : SEARCH_ROUNDS, bidders(prepared), moves);
    }

    /** An effort that takes about the same time for every problem on a pool of a given size. */
    static SearchEffort forProblem(PreparedProblem prepared) {
        int jobs = prepared.jobs().length;
        double growth =
                Math.min(MAX_GROWTH, Math.max(1, (double) prepared.groups().gpus() / SMALL_POOL_GPUS));
        double moveCost = (jobs + MOVE_OVERHEAD) * Math.max(1, (double) prepared.steps() / USUAL_STEPS);
        int moves = Math.max(MIN_SEARCH_MOVES, (int) (SMALL_POOL_BUDGET * growth / moveCost));
        return jobs > MAX_JOBS_TO_SEARCH ? new SearchEffort(DRAFT_ROUNDS, bidders(prepared), 0) : of(prepared, moves);
    }

    /** The same effort with this share of the moves. Prices are always computed. */
    SearchEffort scaled(double share) {
        return new SearchEffort(SEARCH_ROUNDS, bidders, (int) (moves * share));
    }

    private static int bidders(PreparedProblem prepared) {
        return Math.max(MIN_BIDDERS, BID_BUDGET / prepared.steps());
    }

    boolean searches() {
        return moves >= MIN_SEARCH_MOVES;
    }

    boolean isNone() {
        return rounds == 0 && moves == 0;
    }
}
