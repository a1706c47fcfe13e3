package dev.weft.scheduling.draft;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Times;
import java.time.Instant;
import java.util.List;

/** Which hosts could take a CPU job, apart from the room that they have now. */
public final class CpuHosts {
    private CpuHosts() {}

    /** The hosts that suit the job and would have room for it if they were idle. */
    public static List<Host> largeEnough(Job job, Draft draft) {
        return draft.pool().inventory().hosts().stream()
                .filter(host -> job.needs().accepts(host)
                        && draft.pool().inventory().canResume(job.needs(), Block.noGpusOn(host.id()))
                        && HostRoom.fitsBeside(job, host, List.of()))
                .toList();
    }

    /** Those of them that are in use, and whose drain the job could not delay. */
    public static List<Host> open(Job job, Draft draft) {
        return largeEnough(job, draft).stream()
                .filter(host -> isInUse(host, draft) && !mayOutlastDrain(job, host, draft))
                .toList();
    }

    /** A host that can launch nothing has no usable GPU, so such a host gets no CPU job either. */
    public static boolean isInUse(Host host, Draft draft) {
        return host.reachable() && !host.isDrained(draft.now()) && (host.gpus() == 0 || host.usable() != 0);
    }

    private static boolean mayOutlastDrain(Job job, Host host, Draft draft) {
        Instant drainAt = host.drainAt();
        return drainAt != null
                && !job.preemptionClass().isSpot()
                && job.chanceOfOutlasting(0, 0, Times.hours(draft.now(), drainAt), true) > 0;
    }
}
