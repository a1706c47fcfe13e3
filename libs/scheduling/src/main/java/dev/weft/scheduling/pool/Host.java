package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A registered host.
 *
 * @param id a small number that is its own for as long as it is in the pool
 * @param usable a bit for each GPU that may be given work
 * @param reachable an unreachable host gets nothing new, and keeps what it has
 * @param traits what it offers that not every host does
 * @param drainAt when it goes out of use, if it is to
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
