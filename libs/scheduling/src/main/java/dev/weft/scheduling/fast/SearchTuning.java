package dev.weft.scheduling.fast;

/** The search's constants, fitted together for the best plans in a given time on generated scenarios. */
final class SearchTuning {
    /** Any fixed number will do: it makes the search repeatable. */
    static final long SEED = 1;

    /** The size of the first round's price change, as a share of the highest priority. */
    static final double FIRST_PRICE_STEP = 0.08;
    /** The size of the last round's price change, as a share of the first. */
    static final double LAST_PRICE_STEP = 0.03;
    /** The share of a price change that carries into the next round. It damps oscillation. */
    static final double MOMENTUM = 0.3;

    /** The most that the first move may lose, as a share of a placed job's mean reward, when 12 jobs are placed. */
    static final double FIRST_THRESHOLD = 0.7;
    /** The most that the last move may lose, as a share of the first threshold. */
    static final double LAST_THRESHOLD = 0.07;
    /** The share of the moves after which the search goes back to the best schedule so far. */
    static final double RETURN_TO_BEST_AT = 0.72;

    /** The share of moves that force a job into a slot. The others remove the jobs of a span of time. */
    static final double FORCED_MOVE_SHARE = 0.8;
    /** How many shapes and starts are drawn for a forced job, of which it takes the one with most surplus. */
    static final int DRAWS = 3;
    /** The share of those draws that use a random step. The others use another job's start. */
    static final double RANDOM_START_SHARE = 0.55;
    /** The share of forced blocks that must lie at an edge of the free GPUs. */
    static final double AT_EDGE_SHARE = 0.7;
    /**
     * The most surplus that a forced job may give up, as a share of the gap between the schedule and the upper bound.
     */
    static final double MAX_SURPLUS_LOSS = 0.13;
    /**
     * A job that runs at the same time as the forced one is also removed if it earns less than this share of the forced
     * job's reward, since it can fill a gap afterwards.
     */
    static final double SMALL_JOB_SHARE = 0.28;
    /** With more jobs than this, that share falls in proportion, so that a move stays cheap. */
    static final double SHORT_QUEUE = 24;
    /**
     * A job that starts on the forced job's old GPUs within this many steps is removed, so that it can start earlier.
     */
    static final int FOLLOWER_GAP_STEPS = 6;

    /** The longest span that is cleared, as a share of the horizon. */
    static final double MAX_SPAN = 0.8;
    /** The most jobs that are removed from a span. */
    static final int MAX_CLEARED = 13;
    /** How many of the jobs that are left out get another try in each move. */
    static final int RETRIED_JOBS = 5;

    /** Removed jobs are placed again in order of priority × work to this power, so that large jobs choose first. */
    static final double SIZE_BIAS = 0.7;
    /** That rank is multiplied by a random factor of up to e to this power. */
    static final double RANK_NOISE = 0.7;
    /** The share of moves in which removed jobs take the prices into account. */
    static final double PRICED_MOVE_SHARE = 0.5;
    /** The share of a slot's price that a job then subtracts from its reward. */
    static final double PRICE_WEIGHT = 0.5;
    /**
     * A removed job is assumed to close at most this share of the gap to its ideal reward. A move that needs more to be
     * accepted is abandoned.
     */
    static final double OPTIMISM = 0.65;

    private SearchTuning() {}
}
