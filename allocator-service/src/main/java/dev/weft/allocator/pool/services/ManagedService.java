package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.DemandForecast;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Manages one service: checks its replicas' health, orders and retires them, and publishes their endpoints. */
final class ManagedService {
    /**
     * A replica that fails its health checks stops getting requests at once, but has this long to recover before it is
     * replaced.
     */
    static final Duration RECOVERY_TIME = Duration.ofMinutes(1);

    private final ReplicaJobs jobs;
    private final long epoch;
    private final Instant leaderSince;
    private final RecentTraffic traffic;
    private final Map<String, ReplicaRecord> replicas = new LinkedHashMap<>();
    private long revision;
    private boolean deleted;
    private RolloutState rollout;
    private Autoscaler autoscaler;
    private long ordered;
    private int wanted;
    private ServiceEndpoints endpoints;

    ManagedService(ServiceRecord stored, ReplicaJobs jobs, long epoch, Instant now) {
        this.jobs = jobs;
        this.epoch = epoch;
        leaderSince = now;
        traffic = new RecentTraffic(now, !stored.replicas().isEmpty());
        stored.replicas().forEach(this::putReplica);
        revision = stored.revision();
        deleted = stored.deleted();
        rollout = stored.course();
        autoscaler = Autoscaler.resumed(stored, now);
        ordered = stored.ordered();
        wanted = stored.wanted();
        endpoints = stored.endpoints();
    }

    void define(ServiceDefined next) {
        if (next.revision() > revision) {
            if (deleted) {
                rollout = RolloutState.of(next);
                autoscaler = new Autoscaler(rollout.target());
            } else {
                rollout = rollout.withTarget(next);
                autoscaler.resize(rollout.target());
            }
            revision = next.revision();
            deleted = false;
        }
    }

    void delete(ServiceDeleted deletion, Instant now) {
        if (deletion.revision() > revision) {
            revision = deletion.revision();
            deleted = true;
            wanted = 0;
            autoscaler = new Autoscaler(rollout.target());
            observeReplicas().stream()
                    .filter(observed -> !observed.isLeaving())
                    .forEach(observed -> retire(observed, now));
        }
    }

    /**
     * Adopts a replica that was ordered after the restored backup, if it runs the target version. Otherwise its host
     * will stop it.
     */
    void found(ReplicaId id, @Nullable JobSpec running) {
        if (id.serial() > ordered) {
            ordered = id.serial();
            ServiceVersion target = rollout.target();
            if (!deleted && target.spec().replica(id.service()).equals(running)) {
                jobs.order(id, target.defined());
                putReplica(new ReplicaRecord(id.toString(), target.generation(), null, null, null));
            }
        }
    }

    /**
     * Replicas are started and stopped only once {@code allHostsReported}, since a new leader does not know their state
     * before that.
     */
    void step(Map<String, ReplicaJobs.Failure> failures, boolean allHostsReported, Instant now) {
        boolean justFreed = removeEnded(failures, now);
        if (allHostsReported) {
            observeReplicas().stream()
                    .filter(observed -> !observed.isLeaving())
                    .forEach(observed -> checkHealth(observed, now));
            observeReplicas().stream()
                    .filter(observed ->
                            !observed.isLeaving() && jobs.recall(observed.id()).isPresent())
                    .forEach(observed -> retire(observed, now));
            if (!deleted) {
                resize(justFreed, now);
            }
            observeReplicas().stream()
                    .filter(observed -> observed.is(State.DRAINING) && hasDrained(observed, now))
                    .forEach(observed -> jobs.stop(observed.id()));
        }
        if (deleted) {
            jobs.endReservation(endpoints.service());
        } else {
            jobs.reserve(reservation(now));
        }
        updateEndpoints();
    }

    RolloutState.Allowance allowance(Instant now) {
        return isServing() ? RolloutState.Allowance.FULL : rollout.allowance(now);
    }

    private boolean isServing() {
        return replicas.keySet().stream()
                .flatMap(id -> observeReplicas(List.of(id)).stream())
                .anyMatch(observed -> observed.is(State.READY) || observed.mayStillServe());
    }

    /** How many of the wanted replicas it may order. */
    int allowed(Instant now) {
        if (allowance(now) == RolloutState.Allowance.FULL) {
            return wanted;
        }
        return Math.min(
                wanted,
                rollout.failedStarts() == null
                        ? Math.max(1, rollout.target().spec().minReplicas())
                        : 1);
    }

    /** The GPUs that the scheduler should reserve for it, which are never more than it could use. */
    Service reservation(Instant now) {
        RolloutState.Allowance allowance = allowance(now);
        boolean failing = allowance == RolloutState.Allowance.FAILING;
        DemandForecast forecast = autoscaler.forecast();
        boolean hasHistory = rollout.failedStarts() == null && forecast != null && forecast.seenADay();
        Service reservation = allowance == RolloutState.Allowance.FULL || hasHistory
                ? autoscaler.scaler().room(now)
                : autoscaler
                        .scaler()
                        .roomFor(
                                (int) observeReplicas().stream()
                                        .filter(observed ->
                                                !observed.isLeaving() && !(failing && observed.is(State.QUEUED)))
                                        .count(),
                                failing);
        return reservation.atMost(jobs.maxReplicas(rollout.target().defined()));
    }

    /** Counts the failures, drops the replicas that have ended, and returns whether there were any. */
    private boolean removeEnded(Map<String, ReplicaJobs.Failure> failures, Instant now) {
        for (ReplicaRecord replica : replicas.values()) {
            ReplicaJobs.Failure failure = failures.get(replica.id());
            if (failure != null && replica.drain() == null) {
                rollout = rollout.failed(replica, failure, now);
            }
        }
        return replicas.values().removeIf(replica -> jobs.observe(replica).isEmpty());
    }

    private void checkHealth(ObservedReplica observed, Instant now) {
        TrackedHost host = observed.host();
        HostReport.Health health = observed.health().orElse(null);
        Instant startedAt =
                observed.part().map(LaunchedAttempt.Member::startedAt).orElse(null);
        // Timeouts run up to the host's latest report, because the time since then says nothing about the replica.
        Instant reportedAt = host == null ? null : host.observed().lastSeen();
        if (host == null || health == null || startedAt == null || reportedAt == null) {
            return;
        }
        Instant assignedAt = requireNonNull(observed.job().launch()).assignedAt();
        ReplicaRecord replica = observed.replica();
        String failure = health.failure();
        Duration timeout = rollout.target().spec().startupTimeout();
        if (failure == null) {
            // The start time is measured only if this leader saw all of it. Otherwise it would include the time without
            // a leader.
            if (replica.readyAt() == null && !assignedAt.isBefore(leaderSince)) {
                autoscaler.scaler().started(Duration.between(assignedAt, now));
            }
            putReplica(replica.healthy(now));
        } else if (replica.readyAt() == null && reportedAt.isAfter(startedAt.plus(timeout))) {
            giveUp(
                    observed,
                    new Reason(
                            "startup_timeout", "not ready within " + timeout + " on " + host.name() + ": " + failure),
                    now);
        } else if (replica.failingSince() != null
                && reportedAt.isAfter(replica.failingSince().plus(RECOVERY_TIME))) {
            giveUp(
                    observed,
                    new Reason("unhealthy", "unhealthy for " + RECOVERY_TIME + " on " + host.name() + ": " + failure),
                    now);
        } else {
            putReplica(replica.failing(now));
        }
    }

    private void giveUp(ObservedReplica observed, Reason reason, Instant now) {
        rollout = rollout.failed(observed.replica(), new ReplicaJobs.Failure(reason, true), now);
        retire(observed, now);
    }

    private void resize(boolean justFreed, Instant now) {
        wanted = autoscaler.wanted(traffic, now);
        List<ObservedReplica> current = observeReplicas(jobs.inRetirementOrder(List.copyOf(replicas.keySet())));
        List<ObservedReplica> kept =
                current.stream().filter(observed -> !observed.isLeaving()).toList();
        int waiting = (int)
                kept.stream().filter(observed -> observed.is(State.QUEUED)).count();
        if (isServing()) {
            rollout = rollout.serving();
        }
        if (allowance(now) == RolloutState.Allowance.FULL) {
            autoscaler.scaler().served(now, kept.size() - waiting, waiting);
        }
        if (rollout.halt() == null
                && kept.stream().allMatch(observed -> rollout.isTarget(observed.replica()))
                && kept.stream().anyMatch(observed -> observed.is(State.READY))) {
            rollout = rollout.completed();
        }
        var scaling = new ScalingStep(
                rollout,
                allowed(now),
                current,
                () -> autoscaler.scaler().swap(now),
                jobs::fitsOnlyInPlaceOf,
                justFreed,
                now);
        scaling.retired().forEach(observed -> retire(observed, now));
        for (ServiceVersion version : scaling.orders()) {
            var id = new ReplicaId(endpoints.service(), version.defined().revision(), ++ordered);
            jobs.order(id, version.defined());
            putReplica(new ReplicaRecord(id.toString(), version.generation(), null, null, null));
        }
    }

    /** Starts the replica's drain. One that was never ready has no requests to finish, and is stopped at once. */
    private void retire(ObservedReplica observed, Instant now) {
        if (observed.replica().readyAt() == null) {
            jobs.stop(observed.id());
        } else {
            putReplica(observed.replica()
                    .with(new ReplicaRecord.Drain(now, endpoints.version().next(epoch))));
        }
    }

    private boolean hasDrained(ObservedReplica observed, Instant now) {
        ReplicaRecord.Drain drain = requireNonNull(observed.replica().drain());
        Instant since = Collections.max(List.of(drain.since(), leaderSince));
        Duration timeout = rollout.target().spec().drainTimeout();
        return traffic.hasDrained(observed.id(), drain.version(), now)
                || now.isAfter(since.plus(timeout))
                || jobs.recall(observed.id())
                        .filter(within -> now.isAfter(drain.since().plus(within)))
                        .isPresent();
    }

    /**
     * Updates the endpoints that gateways route by. A deleted service is listed until it has drained, so that they go
     * on reporting its open requests.
     */
    private void updateEndpoints() {
        List<ObservedReplica> current = observeReplicas();
        List<Endpoint> reachable = endpointsOf(current, observed -> observed.is(State.READY));
        List<Endpoint> ready = reachable.isEmpty() ? endpointsOf(current, ObservedReplica::mayStillServe) : reachable;
        List<Endpoint> draining = endpointsOf(current, observed -> observed.is(State.DRAINING));
        boolean exists = !deleted || !draining.isEmpty();
        if (exists != endpoints.exists()
                || !ready.equals(endpoints.ready())
                || !draining.equals(endpoints.draining())) {
            endpoints = new ServiceEndpoints(
                    endpoints.pool(), endpoints.service(), endpoints.version().next(epoch), exists, ready, draining);
        }
    }

    private static List<Endpoint> endpointsOf(List<ObservedReplica> current, Predicate<ObservedReplica> condition) {
        return current.stream()
                .filter(condition)
                .map(observed -> observed.endpoint().orElseThrow())
                .toList();
    }

    private void putReplica(ReplicaRecord replica) {
        replicas.put(replica.id(), replica);
    }

    /** Oldest first. */
    List<ObservedReplica> observeReplicas() {
        return observeReplicas(List.copyOf(replicas.keySet()));
    }

    private List<ObservedReplica> observeReplicas(List<String> ids) {
        return ids.stream()
                .flatMap(id -> jobs.observe(requireNonNull(replicas.get(id))).stream())
                .toList();
    }

    RecentTraffic traffic() {
        return traffic;
    }

    Autoscaler autoscaler() {
        return autoscaler;
    }

    ServiceRecord record() {
        return new ServiceRecord(
                revision,
                deleted,
                rollout,
                ordered,
                wanted,
                List.copyOf(replicas.values()),
                autoscaler.scaler().starts(),
                autoscaler.forecast(),
                endpoints,
                autoscaler.scaler().shortfall().periods());
    }
}
