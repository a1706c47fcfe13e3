package dev.weft.simulator.live;

import dev.weft.contracts.api.Names;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.services.ScaleDownOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The 1-GPU replicas of one simulated service, which are ordered and retired as the allocator does it. */
public final class SimulatedReplicas {
    private final String service;
    private final PoolState pool;
    private final Set<JobId> ids = new LinkedHashSet<>();
    private int ordered;

    public SimulatedReplicas(String service, PoolState pool) {
        this.service = service;
        this.pool = pool;
    }

    public int size() {
        return ids.size();
    }

    /** Those that have a GPU. */
    public Stream<Run> running() {
        return ids.stream().map(pool.inventory()::run).filter(Objects::nonNull);
    }

    JobId order(Instant now) {
        // The line break keeps a replica's id distinct from every job's.
        var id = new JobId(service + "\n" + ordered++);
        ids.add(id);
        pool.apply(new Change.JobQueued(Job.replica(id, new JobOwner(Names.DEFAULT_QUEUE, service), 1, now)));
        return id;
    }

    /** Goes as far towards {@code wanted} as {@code maySwap} lets it, and returns the runs that it has ended. */
    public List<Run> scaleTo(int wanted, BooleanSupplier maySwap, Instant now) {
        while (ids.size() < wanted && maySwap.getAsBoolean()) {
            order(now);
        }
        List<Run> ended = new ArrayList<>();
        for (JobId id : ids.size() > wanted ? ScaleDownOrder.inOrder(ids, pool) : List.<JobId>of()) {
            Run run = pool.inventory().run(id);
            if (ids.size() == wanted || (run != null && !maySwap.getAsBoolean())) {
                break;
            }
            Optional.ofNullable(run).ifPresent(ended::add);
            ids.remove(id);
            pool.apply(new Change.JobLeft(id));
        }
        return ended;
    }
}
