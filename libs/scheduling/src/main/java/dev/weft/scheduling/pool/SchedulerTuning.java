package dev.weft.scheduling.pool;

/**
 * The live scheduler's constants. Times are counted in the pool's {@link Turnover}. The values were chosen on replays
 * of real traces and on the scenarios; docs/scheduling.md shows what changing them costs.
 */
public final class SchedulerTuning {
    /**
     * How long later jobs may overtake a waiting job before it is raised by a band. A smaller value raises the mean
     * wait, and a larger one the longest. It also bounds the cooldown that a claimant sits out.
     */
    public static final double AGEING_PERIOD_TURNOVERS = 2.5;

    /** The same for each further band, in ageing periods. */
    public static final double FURTHER_RAISE_PERIODS = 0.2;

    /** The half-life of fair-share usage. With much less, a queue with 1% of the weights does not keep to its share. */
    public static final double USAGE_HALF_LIFE_TURNOVERS = 32;

    /** The quantile of its GPU time by which a job is ordered within its band. */
    public static final double ORDER_QUANTILE = 0.75;

    /** After a claim has held smaller jobs back, they may overtake the next claim for this many times as long. */
    public static final double CLAIM_COOLDOWN_FACTOR = 16;

    /**
     * A block of several hosts and more than this share of the pool is very wide, and its claim has no cooldown. Above
     * twice this share, the claim also accepts no risk from borrowers.
     */
    public static final double VERY_WIDE_SHARE = 0.25;

    /** The chance of being delayed that a claimant accepts from a borrower of at least its own priority. */
    public static final double PEER_RISK = 0.3;

    /** The chance of being delayed that any other reservation accepts, unless it is strict or a service's. */
    public static final double DEFAULT_RISK = 0.1;

    /** An estimate with a larger {@link WorkEstimate#spread} is too uncertain to search on or to backfill behind. */
    public static final double WIDE_SPREAD = 1;

    /** An estimate with at most this {@link WorkEstimate#spread} is certain enough for the plan to keep GPUs idle on it. */
    public static final double NARROW_SPREAD = 0.1;

    /** A spot job that saves gives way to a job of its band if it has this many times as much GPU time left. */
    public static final double PREEMPTION_LENGTH_RATIO = 4;

    /** Before it gives way to such a job, it runs for this many times its save time, so that it makes progress. */
    public static final double MIN_RUN_IN_SAVE_TIMES = 10;

    /** A spot job that cannot save is moved only if it has run no longer than this. */
    public static final double MAX_LOSS_BY_MOVE_TURNOVERS = 0.1;

    /**
     * The share that is added to a latest start, for jobs that have yet to arrive. Without it, one job in five misses
     * that start.
     */
    public static final double OVERTAKING_ALLOWANCE = 0.25;

    /** How many waiting jobs are planned, which bounds a cycle's time however long the queue is. */
    public static final int MAX_PLANNED_JOBS = 48;

    /** How many different jobs of one line are tried, in search of one that is short enough to backfill. */
    public static final int LOOKAHEAD_JOBS = 32;

    /** The half-life of the core-hours by which CPU jobs take turns. */
    public static final double CORE_USAGE_HALF_LIFE_HOURS = 24;

    /**
     * A job with a deadline and no time limit yields on this quantile of its run time. With {@link #DEADLINE_ROOM_RISK}
     * it then stays 98% likely to finish in time.
     */
    public static final double YIELDING_QUANTILE = 0.99;

    /** The chance of finding too few GPUs at its latest start that a job with a deadline accepts. */
    public static final double DEADLINE_ROOM_RISK = 0.01;

    /**
     * A job is urgent once its latest start is in doubt for this quantile of its run time. On the quantile for yielding,
     * every long job with a wide estimate would be urgent from its submission, at the other jobs' cost.
     */
    public static final double URGENT_QUANTILE = 0.9;

    /** The share of the time from its queuing to its latest start that a job plans to wait. The rest is for jobs that rank above it. */
    public static final double USABLE_SLACK_SHARE = 0.75;

    /** Taken off every latest start, for the 30 seconds between cycles and for the launch. */
    public static final double START_MARGIN_HOURS = 1.0 / 60;

    /** A deadline that even a start now would miss with a higher chance than this wins its job nothing. */
    public static final double LOST_DEADLINE_RISK = 0.98;

    private SchedulerTuning() {}
}
