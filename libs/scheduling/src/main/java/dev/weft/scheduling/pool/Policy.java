package dev.weft.scheduling.pool;

/**
 * The live scheduler's constants. None is a time: those are counted in the pool's {@link Turnover}. They were chosen on
 * replays of real traces and on the scenarios, and docs/scheduling.md has what changing them costs.
 *
 * @param patience in turnovers: how long later jobs may have the pool before a waiting job is raised a band, and how long
 *     a claimant waits before it gives no more rest. Less raises the mean wait, and more the longest
 * @param laterRaises in patiences: the same for each further band
 * @param shareHalfLife in turnovers: when past use counts half. With much less, a weight of 1 in 100 is not kept
 * @param orderLevel the quantile of its GPU time by which a job is ordered within its band
 * @param rest how many times as long as a claim held smaller jobs back they may then pass the next one
 * @param vastShare of the pool: a claim on several hosts and more than this gives no rest, and on twice this takes no risk
 * @param peerRisk the chance of being delayed that a claimant accepts from a borrower of no lower priority
 * @param risk the same for any other reservation that is neither strict nor a service's
 * @param wideSpread a run time of more {@linkplain Work#spread spread} is trusted to go on only as long as it has so far
 * @param narrowSpread a run time of at most this spread is sure enough for the plan to keep a GPU idle on it
 * @param shorterBy a job that saves gives way to one of its band with this many times less GPU time to go
 * @param leastRunInSaves but first runs for this many times its save time, so that it gets on
 * @param mostLostByAMove in turnovers: a job that cannot save is moved only while it has run this briefly
 * @param passing the share by which a latest start is stretched, for jobs that are yet to come. Without, one in five misses it
 * @param frontJobs how many jobs are planned, which bounds a cycle's time however long the queue is
 * @param lookahead how many unlike jobs of one line are tried, for one that may borrow
 */
public record Policy(
        double patience,
        double laterRaises,
        double shareHalfLife,
        double orderLevel,
        double rest,
        double vastShare,
        double peerRisk,
        double risk,
        double wideSpread,
        double narrowSpread,
        double shorterBy,
        double leastRunInSaves,
        double mostLostByAMove,
        double passing,
        int frontJobs,
        int lookahead) {

    public static final Policy DEFAULT = new Policy(
            /* patience= */ 2.5,
            /* laterRaises= */ 0.2,
            /* shareHalfLife= */ 32,
            /* orderLevel= */ 0.75,
            /* rest= */ 16,
            /* vastShare= */ 0.25,
            /* peerRisk= */ 0.3,
            /* risk= */ 0.1,
            /* wideSpread= */ 1,
            /* narrowSpread= */ 0.1,
            /* shorterBy= */ 4,
            /* leastRunInSaves= */ 10,
            /* mostLostByAMove= */ 0.1,
            /* passing= */ 0.25,
            /* frontJobs= */ 48,
            /* lookahead= */ 32);
}
