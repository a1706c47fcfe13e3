package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A registered host.
 *
 * @param id a small number, unique among the pool's present hosts
 * @param usable a bit for each GPU that may be given work
 * @param reachable an unreachable host gets no new work, and keeps what it has
 * @param traits the features that a job may require of it, such as a driver
 * @param drainAt when it goes out of use, if a drain is scheduled
 */
public record Host(
        int id,
        String name,
        int gpus,
        Resources resources,
        long usable,
        boolean reachable,
        Set<String> traits,
        @Nullable Instant drainAt) {

    public static Host healthy(int id, String name, int gpus) {
        return new Host(id, name, gpus, Resources.UNLIMITED, Block.firstGpus(gpus), true, Set.of(), null);
    }

    public boolean isDrained(Instant now) {
        return drainAt != null && !drainAt.isAfter(now);
    }

    public Block.Part whole() {
        return new Block.Part(id, Block.firstGpus(gpus));
    }

    /** The GPUs that can take work, busy or not. */
    public Block.Part working(Instant now) {
        return new Block.Part(id, reachable && !isDrained(now) ? usable : 0);
    }
}
