package dev.weft.scheduling.spot;

import dev.weft.scheduling.pool.Times;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** How often a job should save. */
public final class CheckpointInterval {
    /** The assumed mean time between interruptions of a job on one host. The job's own history then corrects it. */
    private static final double SPOT_HOURS = 6;

    private static final double ON_DEMAND_HOURS = 72;
    private static final Duration SHORTEST = Duration.ofMinutes(2);
    private static final Duration LONGEST = Duration.ofHours(4);

    private CheckpointInterval() {}

    /**
     * Young's rule: the square root of twice the save time times the mean time between interruptions. It balances the
     * time spent saving against the work lost when a job goes without a last save.
     *
     * @param ran the run time of its earlier attempts
     * @param interruptions how many of those were stopped or lost
     */
    public static Duration of(Duration saveTime, boolean spot, int hosts, Duration ran, int interruptions) {
        double hoursBetween = ((spot ? SPOT_HOURS : ON_DEMAND_HOURS) / hosts + Times.hours(ran)) / (1 + interruptions);
        Duration best = Duration.ofMinutes(Times.ofHours(Math.sqrt(2 * Times.hours(saveTime) * hoursBetween))
                .toMinutes());
        return Collections.min(List.of(LONGEST, Collections.max(List.of(SHORTEST, best))));
    }
}
