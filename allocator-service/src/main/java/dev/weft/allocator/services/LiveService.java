package dev.weft.allocator.services;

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
final class LiveService {
    /** A replica that fails its health checks gets no requests at once, but this long to recover before it is replaced. */
    static final Duration RECOVERY_TIME = Duration.ofMinutes(1);

    private final Site site;
    private final long epoch;
    private final Instant ledSince;
    private final Traffic traffic;
    private final Map<String, Replica> replicas = new LinkedHashMap<>();
    private long revision;
    private boolean deleted;
    private Course course;
    private Sizer sizer;
    private long ordered;
    private int wanted;
    private ServiceEndpoints endpoints;

    LiveService(ServiceRecord stored, Site site, long epoch, Instant now) {
        this.site = site;
        this.epoch = epoch;
        ledSince = now;
        traffic = new Traffic(now, !stored.replicas().isEmpty());
        stored.replicas().forEach(this::keep);
        revision = stored.revision();
        deleted = stored.deleted();
        course = stored.course();
        sizer = Sizer.resumed(stored, now);
        ordered = stored.ordered();
        wanted = stored.wanted();
        endpoints = stored.endpoints();
    }

    void define(ServiceDefined next) {
        if (next.revision() > revision) {
            if (deleted) {
                course = Course.of(next);
                sizer = new Sizer(course.target());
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
            sizer = new Sizer(course.target());
            members().stream().filter(member -> !member.isLeaving()).forEach(member -> retire(member, now));
        }
    }

    /** A replica that was ordered after the backup serves on if it runs what the service should, and is else left to be stopped. */
    void found(ReplicaId id, @Nullable JobSpec running) {
        if (id.serial() > ordered) {
            ordered = id.serial();
            Version target = course.target();
            if (!deleted && target.spec().replica(id.service()).equals(running)) {
                site.order(id, target.defined());
                keep(new Replica(id.toString(), target.generation(), null, null, null));
            }
        }
    }

    /** Only a leader that has {@code heardAllHosts} knows enough to start or stop anything. */
    void step(Map<String, Site.Ending> endings, boolean heardAllHosts, Instant now) {
        boolean justFreed = forgetTheEnded(endings, now);
        if (heardAllHosts) {
            members().stream().filter(member -> !member.isLeaving()).forEach(member -> checkHealth(member, now));
            members().stream()
                    .filter(member ->
                            !member.isLeaving() && site.recall(member.id()).isPresent())
                    .forEach(member -> retire(member, now));
            if (!deleted) {
                resize(justFreed, now);
            }
            members().stream()
                    .filter(member -> member.is(State.DRAINING) && hasDrained(member, now))
                    .forEach(member -> site.stop(member.id()));
        }
        if (deleted) {
            site.giveUpRoom(endpoints.service());
        } else {
            site.keepRoom(room(now));
        }
        route();
    }

    Course.Credit credit(Instant now) {
        return isServing() ? Course.Credit.FULL : course.credit(now);
    }

    private boolean isServing() {
        return replicas.keySet().stream()
                .flatMap(id -> members(List.of(id)).stream())
                .anyMatch(member -> member.is(State.READY) || member.mayStillServe());
    }

    /** The wanted replicas that it may order. */
    int allowed(Instant now) {
        if (credit(now) == Course.Credit.FULL) {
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
        Course.Credit credit = credit(now);
        boolean failing = credit == Course.Credit.FAILING;
        DemandForecast forecast = sizer.forecast();
        boolean hasHistory = course.failedStarts() == null && forecast != null && forecast.seenADay();
        Service room = credit == Course.Credit.FULL || hasHistory
                ? sizer.scaler().room(now)
                : sizer.scaler()
                        .roomFor(
                                (int) members().stream()
                                        .filter(member -> !member.isLeaving() && !(failing && member.is(State.QUEUED)))
                                        .count(),
                                failing);
        return room.atMost(site.mostReplicas(course.target().defined()));
    }

    /** Says whether any has ended. */
    private boolean forgetTheEnded(Map<String, Site.Ending> endings, Instant now) {
        for (Replica replica : replicas.values()) {
            Site.Ending ending = endings.get(replica.id());
            if (ending != null && replica.drain() == null) {
                course = course.failed(replica, ending, now);
            }
        }
        return replicas.keySet().removeIf(id -> site.observe(id).isEmpty());
    }

    private void checkHealth(Member member, Instant now) {
        Site.Place place = member.seen().place();
        if (place == null || place.health() == null || place.startedAt() == null || place.heardAt() == null) {
            return;
        }
        Replica replica = member.replica();
        String failure = place.health().failure();
        Duration timeout = course.target().spec().startupTimeout();
        if (failure == null) {
            // A start that an earlier leader should have seen is not measured, since that would count its absence.
            if (replica.readyAt() == null && !place.assignedAt().isBefore(ledSince)) {
                sizer.scaler().started(Duration.between(place.assignedAt(), now));
            }
            keep(replica.healthy(now));
        } else if (replica.readyAt() == null
                && place.heardAt().isAfter(place.startedAt().plus(timeout))) {
            giveUp(
                    member,
                    new Reason(
                            "startup_timeout", "not ready within " + timeout + " on " + place.host() + ": " + failure),
                    now);
        } else if (replica.failingSince() != null
                && place.heardAt().isAfter(replica.failingSince().plus(RECOVERY_TIME))) {
            giveUp(
                    member,
                    new Reason("unhealthy", "unhealthy for " + RECOVERY_TIME + " on " + place.host() + ": " + failure),
                    now);
        } else {
            keep(replica.failing(now));
        }
    }

    private void giveUp(Member member, Reason reason, Instant now) {
        course = course.failed(member.replica(), new Site.Ending(reason, true), now);
        retire(member, now);
    }

    private void resize(boolean justFreed, Instant now) {
        wanted = sizer.wanted(traffic, now);
        List<Member> members = members(site.inRetirementOrder(List.copyOf(replicas.keySet())));
        List<Member> kept =
                members.stream().filter(member -> !member.isLeaving()).toList();
        int waiting =
                (int) kept.stream().filter(member -> member.is(State.QUEUED)).count();
        if (isServing()) {
            course = course.serving();
        }
        if (credit(now) == Course.Credit.FULL) {
            sizer.scaler().served(now, kept.size() - waiting, waiting);
        }
        if (course.halt() == null
                && kept.stream().allMatch(member -> course.isTarget(member.replica()))
                && kept.stream().anyMatch(member -> member.is(State.READY))) {
            course = course.arrived();
        }
        var moves = new Moves(
                course, allowed(now), members, () -> sizer.scaler().swap(now), site::fitsOnlyInPlaceOf, justFreed, now);
        moves.retired().forEach(member -> retire(member, now));
        for (Version version : moves.orders()) {
            var id = new ReplicaId(endpoints.service(), version.defined().revision(), ++ordered);
            site.order(id, version.defined());
            keep(new Replica(id.toString(), version.generation(), null, null, null));
        }
    }

    /** One that was never ready has had no request. */
    private void retire(Member member, Instant now) {
        if (member.replica().readyAt() == null) {
            site.stop(member.id());
        } else {
            keep(member.replica()
                    .with(new Replica.Drain(now, endpoints.version().next(epoch))));
        }
    }

    private boolean hasDrained(Member member, Instant now) {
        Replica.Drain drain = requireNonNull(member.replica().drain());
        Instant since = Collections.max(List.of(drain.since(), ledSince));
        Duration timeout = course.target().spec().drainTimeout();
        return traffic.hasLeft(member.id(), drain.version(), now)
                || now.isAfter(since.plus(timeout))
                || site.recall(member.id())
                        .filter(within -> now.isAfter(drain.since().plus(within)))
                        .isPresent();
    }

    /** A deleted service exists until it has drained, so that the gateways go on reporting its open requests. */
    private void route() {
        List<Member> members = members();
        List<Endpoint> reachable = endpointsOf(members, member -> member.is(State.READY));
        List<Endpoint> ready = reachable.isEmpty() ? endpointsOf(members, Member::mayStillServe) : reachable;
        List<Endpoint> draining = endpointsOf(members, member -> member.is(State.DRAINING));
        boolean exists = !deleted || !draining.isEmpty();
        if (exists != endpoints.exists()
                || !ready.equals(endpoints.ready())
                || !draining.equals(endpoints.draining())) {
            endpoints = new ServiceEndpoints(
                    endpoints.pool(), endpoints.service(), endpoints.version().next(epoch), exists, ready, draining);
        }
    }

    private static List<Endpoint> endpointsOf(List<Member> members, Predicate<Member> condition) {
        return members.stream()
                .filter(condition)
                .map(member -> member.place().endpoint())
                .toList();
    }

    private void keep(Replica replica) {
        replicas.put(replica.id(), replica);
    }

    /** Oldest first. */
    List<Member> members() {
        return members(List.copyOf(replicas.keySet()));
    }

    private List<Member> members(List<String> ids) {
        return ids.stream()
                .flatMap(id ->
                        site.observe(id).map(seen -> new Member(requireNonNull(replicas.get(id)), seen)).stream())
                .toList();
    }

    Traffic traffic() {
        return traffic;
    }

    Sizer sizer() {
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
