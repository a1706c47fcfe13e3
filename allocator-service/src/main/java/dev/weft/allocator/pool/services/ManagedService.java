package dev.weft.allocator.pool.services;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.HostReport;
import static java.util.Objects.requireNonNull;

import dev.weft.contracts.bus.DemandForecast;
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

/** One service under its pool's leader. */
final class ManagedService {
    /** A replica that fails its health checks gets no requests at once, but this long to recover before it is replaced. */
    static final Duration RECOVERY_TIME = Duration.ofMinutes(1);

    private final ReplicaJobs jobs;
    private final long epoch;
    private final Instant ledSince;
    private final RecentTraffic traffic;
    private final Map<String, ReplicaRecord> replicas = new LinkedHashMap<>();
    private long revision;
    private boolean deleted;
    private RolloutState course;
    private Autoscaler sizer;
    private long ordered;
    private int wanted;
    private ServiceEndpoints endpoints;

    ManagedService(ServiceRecord stored, ReplicaJobs jobs, long epoch, Instant now) {
        this.jobs = jobs;
        this.epoch = epoch;
        ledSince = now;
        traffic = new RecentTraffic(now, !stored.replicas().isEmpty());
        stored.replicas().forEach(this::keep);
        revision = stored.revision();
        deleted = stored.deleted();
        course = stored.course();
        sizer = Autoscaler.resumed(stored, now);
        ordered = stored.ordered();
        wanted = stored.wanted();
        endpoints = stored.endpoints();
    }

    void define(ServiceDefined next) {
        if (next.revision() > revision) {
            if (deleted) {
                course = RolloutState.of(next);
                sizer = new Autoscaler(course.target());
            } else {
                course = course.towards(next);
                sizer.resize(course.target());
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
            sizer = new Autoscaler(course.target());
            members().stream().filter(member -> !member.isLeaving()).forEach(member -> retire(member, now));
        }
    }

    /** A replica that was ordered after the backup serves on if it runs what the service should, and is else left to be stopped. */
    void found(ReplicaId id, @Nullable JobSpec running) {
        if (id.serial() > ordered) {
            ordered = id.serial();
            ServiceVersion target = course.target();
            if (!deleted && target.spec().replica(id.service()).equals(running)) {
                jobs.order(id, target.defined());
                keep(new ReplicaRecord(id.toString(), target.generation(), null, null, null));
            }
        }
    }

    /** Only a leader that has {@code heardAllHosts} knows enough to start or stop anything. */
    void step(Map<String, ReplicaJobs.Failure> failures, boolean heardAllHosts, Instant now) {
        boolean justFreed = forgetTheEnded(failures, now);
        if (heardAllHosts) {
            members().stream().filter(member -> !member.isLeaving()).forEach(member -> checkHealth(member, now));
            members().stream()
                    .filter(member ->
                            !member.isLeaving() && jobs.recall(member.id()).isPresent())
                    .forEach(member -> retire(member, now));
            if (!deleted) {
                resize(justFreed, now);
            }
            members().stream()
                    .filter(member -> member.is(State.DRAINING) && hasDrained(member, now))
                    .forEach(member -> jobs.stop(member.id()));
        }
        if (deleted) {
            jobs.endReservation(endpoints.service());
        } else {
            jobs.reserve(room(now));
        }
        route();
    }

    RolloutState.Credit credit(Instant now) {
        return isServing() ? RolloutState.Credit.FULL : course.credit(now);
    }

    private boolean isServing() {
        return replicas.keySet().stream()
                .flatMap(id -> members(List.of(id)).stream())
                .anyMatch(member -> member.is(State.READY) || member.mayStillServe());
    }

    /** The wanted replicas that it may order. */
    int allowed(Instant now) {
        if (credit(now) == RolloutState.Credit.FULL) {
            return wanted;
        }
        return Math.min(
                wanted,
                course.failedStarts() == null
                        ? Math.max(1, course.target().spec().minReplicas())
                        : 1);
    }

    /** What the scheduler is to keep for it, which is never more than it could use. */
    Service room(Instant now) {
        RolloutState.Credit credit = credit(now);
        boolean failing = credit == RolloutState.Credit.FAILING;
        DemandForecast forecast = sizer.forecast();
        boolean hasHistory = course.failedStarts() == null && forecast != null && forecast.seenADay();
        Service room = credit == RolloutState.Credit.FULL || hasHistory
                ? sizer.scaler().room(now)
                : sizer.scaler()
                        .roomFor(
                                (int) members().stream()
                                        .filter(member -> !member.isLeaving() && !(failing && member.is(State.QUEUED)))
                                        .count(),
                                failing);
        return room.atMost(jobs.mostReplicas(course.target().defined()));
    }

    /** Says whether any has ended. */
    private boolean forgetTheEnded(Map<String, ReplicaJobs.Failure> failures, Instant now) {
        for (ReplicaRecord replica : replicas.values()) {
            ReplicaJobs.Failure failure = failures.get(replica.id());
            if (failure != null && replica.drain() == null) {
                course = course.failed(replica, failure, now);
            }
        }
        return replicas.values().removeIf(replica -> jobs.observe(replica).isEmpty());
    }

    private void checkHealth(ObservedReplica member, Instant now) {
        TrackedHost host = member.host();
        HostReport.Health health = member.health().orElse(null);
        Instant startedAt = member.part().map(LaunchedAttempt.Member::startedAt).orElse(null);
        // Timeouts run up to the host's latest report, because the time since then says nothing about the replica.
        Instant reportedAt = host == null ? null : host.observed().lastSeen();
        if (host == null || health == null || startedAt == null || reportedAt == null) {
            return;
        }
        Instant assignedAt = requireNonNull(member.job().launch()).assignedAt();
        ReplicaRecord replica = member.replica();
        String failure = health.failure();
        Duration timeout = course.target().spec().startupTimeout();
        if (failure == null) {
            // A start that an earlier leader should have seen is not measured, since that would count its absence.
            if (replica.readyAt() == null && !assignedAt.isBefore(ledSince)) {
                sizer.scaler().started(Duration.between(assignedAt, now));
            }
            keep(replica.healthy(now));
        } else if (replica.readyAt() == null
                && reportedAt.isAfter(startedAt.plus(timeout))) {
            giveUp(
                    member,
                    new Reason(
                            "startup_timeout", "not ready within " + timeout + " on " + host.name() + ": " + failure),
                    now);
        } else if (replica.failingSince() != null
                && reportedAt.isAfter(replica.failingSince().plus(RECOVERY_TIME))) {
            giveUp(
                    member,
                    new Reason("unhealthy", "unhealthy for " + RECOVERY_TIME + " on " + host.name() + ": " + failure),
                    now);
        } else {
            keep(replica.failing(now));
        }
    }

    private void giveUp(ObservedReplica member, Reason reason, Instant now) {
        course = course.failed(member.replica(), new ReplicaJobs.Failure(reason, true), now);
        retire(member, now);
    }

    private void resize(boolean justFreed, Instant now) {
        wanted = sizer.wanted(traffic, now);
        List<ObservedReplica> members = members(jobs.inRetirementOrder(List.copyOf(replicas.keySet())));
        List<ObservedReplica> kept =
                members.stream().filter(member -> !member.isLeaving()).toList();
        int waiting =
                (int) kept.stream().filter(member -> member.is(State.QUEUED)).count();
        if (isServing()) {
            course = course.serving();
        }
        if (credit(now) == RolloutState.Credit.FULL) {
            sizer.scaler().served(now, kept.size() - waiting, waiting);
        }
        if (course.halt() == null
                && kept.stream().allMatch(member -> course.isTarget(member.replica()))
                && kept.stream().anyMatch(member -> member.is(State.READY))) {
            course = course.arrived();
        }
        var moves = new ScalingStep(
                course, allowed(now), members, () -> sizer.scaler().swap(now), jobs::fitsOnlyInPlaceOf, justFreed, now);
        moves.retired().forEach(member -> retire(member, now));
        for (ServiceVersion version : moves.orders()) {
            var id = new ReplicaId(endpoints.service(), version.defined().revision(), ++ordered);
            jobs.order(id, version.defined());
            keep(new ReplicaRecord(id.toString(), version.generation(), null, null, null));
        }
    }

    /** One that was never ready has had no request. */
    private void retire(ObservedReplica member, Instant now) {
        if (member.replica().readyAt() == null) {
            jobs.stop(member.id());
        } else {
            keep(member.replica()
                    .with(new ReplicaRecord.Drain(now, endpoints.version().next(epoch))));
        }
    }

    private boolean hasDrained(ObservedReplica member, Instant now) {
        ReplicaRecord.Drain drain = requireNonNull(member.replica().drain());
        Instant since = Collections.max(List.of(drain.since(), ledSince));
        Duration timeout = course.target().spec().drainTimeout();
        return traffic.hasLeft(member.id(), drain.version(), now)
                || now.isAfter(since.plus(timeout))
                || jobs.recall(member.id())
                        .filter(within -> now.isAfter(drain.since().plus(within)))
                        .isPresent();
    }

    /** A deleted service exists until it has drained, so that the gateways go on reporting its open requests. */
    private void route() {
        List<ObservedReplica> members = members();
        List<Endpoint> reachable = endpointsOf(members, member -> member.is(State.READY));
        List<Endpoint> ready = reachable.isEmpty() ? endpointsOf(members, ObservedReplica::mayStillServe) : reachable;
        List<Endpoint> draining = endpointsOf(members, member -> member.is(State.DRAINING));
        boolean exists = !deleted || !draining.isEmpty();
        if (exists != endpoints.exists()
                || !ready.equals(endpoints.ready())
                || !draining.equals(endpoints.draining())) {
            endpoints = new ServiceEndpoints(
                    endpoints.pool(), endpoints.service(), endpoints.version().next(epoch), exists, ready, draining);
        }
    }

    private static List<Endpoint> endpointsOf(List<ObservedReplica> members, Predicate<ObservedReplica> condition) {
        return members.stream()
                .filter(condition)
                .map(member -> member.endpoint().orElseThrow())
                .toList();
    }

    private void keep(ReplicaRecord replica) {
        replicas.put(replica.id(), replica);
    }

    /** Oldest first. */
    List<ObservedReplica> members() {
        return members(List.copyOf(replicas.keySet()));
    }

    private List<ObservedReplica> members(List<String> ids) {
        return ids.stream()
                .flatMap(id ->
                        jobs.observe(requireNonNull(replicas.get(id))).stream())
                .toList();
    }

    RecentTraffic traffic() {
        return traffic;
    }

    Autoscaler sizer() {
        return sizer;
    }

    ServiceRecord record() {
        return new ServiceRecord(
                revision,
                deleted,
                course,
                ordered,
                wanted,
                List.copyOf(replicas.values()),
                sizer.scaler().starts(),
                sizer.forecast(),
                endpoints,
                sizer.scaler().shortfall().periods());
    }
}
