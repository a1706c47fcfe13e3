package dev.weft.allocator.pool.services;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.services.ReplicaView.State;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A replica at one moment: its record, the job that runs it, and that job's host.
 *
 * @param host null while it is queued
 * @param promised whether spot jobs are being stopped to make room for it
 * @param hostDraining also true shortly before a drain falls due, if the replica could run elsewhere
 */
record ObservedReplica(
        ReplicaRecord replica, TrackedJob job, @Nullable TrackedHost host, boolean promised, boolean hostDraining) {
    String id() {
        return replica.id();
    }

    Instant orderedAt() {
        return job.submission().submittedAt();
    }

    /** The attempt's one part, or empty while the replica is queued. */
    Optional<LaunchedAttempt.Member> part() {
        return Optional.ofNullable(job.launch()).map(launch -> launch.members().get(0));
    }

    Optional<ServiceEndpoints.Endpoint> endpoint() {
        return Optional.ofNullable(job.launch())
                .map(launch -> new ServiceEndpoints.Endpoint(
                        id(), launch.rendezvous().address(), launch.rendezvous().port()));
    }

    /** The result of its latest health check, if its host has reported one. */
    Optional<HostReport.Health> health() {
        LaunchedAttempt launch = job.launch();
        return host == null || launch == null
                ? Optional.empty()
                : host.observed().work(new AttemptId(id(), launch.number())).map(HostReport.Work::health);
    }

    /**
     * A host that is only cut off by its gateway's outage counts as reachable, so that its replicas are not replaced.
     */
    boolean isOnReachableHost() {
        return host != null && (host.record().reachable() || host.record().contact() == HostRecord.Contact.CUT_OFF);
    }

    State state() {
        if (job.stop() != null) {
            return State.STOPPING;
        } else if (replica.drain() != null) {
            return State.DRAINING;
        } else if (host == null) {
            return State.QUEUED;
        } else if (!isOnReachableHost()) {
            return State.UNREACHABLE;
        } else if (replica.readyAt() == null) {
            return State.STARTING;
        }
        return replica.failingSince() == null ? State.READY : State.UNHEALTHY;
    }

    boolean is(State state) {
        return state() == state;
    }

    boolean isQueuedOrStarting() {
        return is(State.QUEUED) || is(State.STARTING);
    }

    boolean isLeaving() {
        return is(State.DRAINING) || is(State.STOPPING);
    }

    /** Whether its host is drained or silent, so that another must take its place. */
    boolean isDisplaced() {
        return host != null && (hostDraining || !isOnReachableHost());
    }

    boolean isEvicted(Instant now) {
        return host != null && host.record().upkeep().isEvicting(now);
    }

    /** Whether it was serving when its host fell silent. If only the executor is down, it still is. */
    boolean mayStillServe() {
        return is(State.UNREACHABLE) && replica.readyAt() != null && replica.failingSince() == null;
    }
}
