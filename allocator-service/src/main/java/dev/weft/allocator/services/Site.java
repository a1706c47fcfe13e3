package dev.weft.allocator.services;

import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What services need of their pool, which runs a replica as it runs a job. */
public interface Site {

    /** Queues a replica, ahead of jobs. */
    void order(ReplicaId id, ServiceDefined version);

    void stop(String replica);

    /** Empty once it has ended. */
    Optional<Sighting> observe(String replica);

    /** The replicas that have ended unasked since the last call, by id. */
    Map<String, Ending> takeEndings();

    /** The order in which the pool would like to have their GPUs back. */
    List<String> inRetirementOrder(List<String> replicas);

    /** How many replicas of this version the pool's hosts and the queue's cap could hold. */
    int mostReplicas(ServiceDefined version);

    /** How soon the replica must be gone, if it borrows a guarantee that its owner wants back. */
    Optional<Duration> recall(String replica);

    /** Whether replicas fill the queue's cap, so that the queued one can start only once the running one has gone. */
    boolean fitsOnlyInPlaceOf(String queued, String running);

    /** Tells the scheduler what the service will need. */
    void keepRoom(Service room);

    void giveUpRoom(String service);

    /**
     * A replica as its pool sees it.
     *
     * @param promised whether spot jobs are being stopped for it
     * @param place null while it is queued
     */
    record Sighting(
            Instant orderedAt,
            boolean promised,
            boolean stopping,
            @Nullable Place place) {}

    /**
     * Where a replica runs, and what its host last said of it.
     *
     * @param hostDrained also shortly before a drain falls due, if the replica could run elsewhere
     * @param heardAt when this leader last heard the host. Time that has passed since says nothing about the replica.
     */
    record Place(
            String host,
            List<String> gpus,
            ServiceEndpoints.Endpoint endpoint,
            boolean reachable,
            boolean hostDrained,
            Instant assignedAt,
            @Nullable Instant heardAt,
            @Nullable Instant startedAt,
            HostReport.@Nullable Health health) {}

    /** Why a replica has ended. It is not its {@code ownFault} if its host is to blame. */
    record Ending(Reason reason, boolean ownFault) {}
}
