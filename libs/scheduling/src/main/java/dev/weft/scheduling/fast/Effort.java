package dev.weft.scheduling.fast;

/**
 * How much work a plan gets. It is all counts, so that a plan never depends on the machine.
 *
 * @param rounds of bids that settle the prices; with none, prices play no part
 * @param bidders the most jobs that bid in a round
 * @param moves of the search
 */
record Effort(int rounds, int bidders, int moves) {
    /**
     * In moves. With fewer there is no search: for a sliver of the objective, a few blind moves untidy the packing.
     */
    private static final int WORTH_PRICING = 32;

    /** Prices that only guide a search need fewer rounds than those that a final draft follows. */
    private static final int SEARCH_ROUNDS = 18;

    private static final int DRAFT_ROUNDS = 30;

    /** In jobs × steps, for one round of bids. */
    private static final int BID_BUDGET = 16_000;

    private static final int MIN_BIDDERS = 50;

    /** In jobs. With more, the prices do nearly all that can be done, and a move changes too little. */
    private static final int WORTH_SEARCHING = 500;

    /** In jobs × moves: what a pool of up to {@link #SMALL_POOL_GPUS} gets. */
    private static final int SMALL_POOL_BUDGET = 17_000;

    private static final int SMALL_POOL_GPUS = 16;

    /** A larger pool gets more in proportion, up to this many times as much. */
    private static final double MAX_GROWTH = 2.5;

    /** In jobs: the part of a move's cost that does not depend on the queue. */
    private static final int MOVE_OVERHEAD = 25;

    /** In steps. A longer horizon makes a move dearer in proportion. */
    private static final int PLAIN_HORIZON = 48;

    static Effort of(Setting setting, int moves) {
        return new Effort(moves < WORTH_PRICING ? 0 : SEARCH_ROUNDS, bidders(setting), moves);
    }

    /** About the same time for every problem on a pool of one size. */
    static Effort suiting(Setting setting) {
        int jobs = setting.jobs().length;
        double growth =
                Math.min(MAX_GROWTH, Math.max(1, (double) setting.racks().gpus() / SMALL_POOL_GPUS));
        double moveCost = (jobs + MOVE_OVERHEAD) * Math.max(1, (double) setting.steps() / PLAIN_HORIZON);
        int moves = Math.max(WORTH_PRICING, (int) (SMALL_POOL_BUDGET * growth / moveCost));
        return jobs > WORTH_SEARCHING ? new Effort(DRAFT_ROUNDS, bidders(setting), 0) : of(setting, moves);
    }

    /** With prices, and this share of the moves. */
    Effort scaled(double share) {
        return new Effort(SEARCH_ROUNDS, bidders, (int) (moves * share));
    }

    private static int bidders(Setting setting) {
        return Math.max(MIN_BIDDERS, BID_BUDGET / setting.steps());
    }

    boolean searches() {
        return moves >= WORTH_PRICING;
    }

    boolean isNone() {
        return rounds == 0 && moves == 0;
    }
}
