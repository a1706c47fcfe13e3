package dev.weft.simulator.replay;

import dev.weft.simulator.trace.TraceJob;
import java.util.List;
import java.util.function.IntConsumer;

/** What a trace can be replayed with. */
public enum ReplayPolicy {
    /** Weft's live scheduler, which is told no durations. */
    FAST,
    /** Arrival order: a blocked job blocks all behind it. */
    FIFO,
    /** Arrival order, with later jobs let into the gaps. It is told every true duration. */
    BACKFILL,
    /** {@link #BACKFILL} that reserves each day's peak for the service, which it is told, and not the whole file's. */
    DAILY;

    /**
     * Replays a trace.
     *
     * @param trace in the order of submission
     * @param progress is told how many jobs have ended or are sure to
     */
    public ReplaySchedule replay(List<TraceJob> trace, Cluster cluster, IntConsumer progress) {
        List<TraceJob> jobs = cluster.admit(trace);
        Demand service = cluster.service();
        return switch (this) {
            case FAST -> new Replay(cluster).run(jobs, progress);
            case FIFO ->
                new BaselineScheduler(cluster, false, PeakReservation.ofWholeFile(service)).run(jobs, progress);
            case BACKFILL ->
                new BaselineScheduler(cluster, true, PeakReservation.ofWholeFile(service)).run(jobs, progress);
            case DAILY -> new BaselineScheduler(cluster, true, PeakReservation.ofEachDay(service)).run(jobs, progress);
        };
    }
}
