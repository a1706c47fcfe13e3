package dev.weft.allocator.pool.services;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.contracts.services.Rollout;
import dev.weft.contracts.services.ServiceNow;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Words how a service and its replicas stand. */
final class ServiceStatus {
    private final ServiceRecord record;
    private final RolloutState course;
    private final Autoscaler sizer;
    private final List<ObservedReplica> members;
    private final Instant now;
    private final String limit;

    ServiceStatus(ManagedService service, Instant now) {
        this.now = now;
        record = service.record();
        course = record.course();
        sizer = service.sizer();
        members = service.members();
        if (service.credit(now) == RolloutState.Credit.FAILING) {
            limit =
                    "its starts keep failing, so it tries one at a time, after all jobs, until one is ready or it is put again; ";
        } else {
            limit = service.allowed(now) < record.wanted()
                    ? "it tries only " + service.allowed(now) + " until one is ready; "
                    : "";
        }
    }

    ServiceNow now(Function<String, Optional<Reason>> whyNotRunning) {
        List<ReplicaView> replicas =
                members.stream().map(member -> view(member, whyNotRunning)).toList();
        return new ServiceNow(
                record.name(),
                record.revision(),
                record.wanted(),
                sizer.load(),
                sizer.scaler().startTime(),
                replicas,
                rollout(),
                shortfall(replicas));
    }

    private ReplicaView view(ObservedReplica member, Function<String, Optional<Reason>> whyNotRunning) {
        Optional<LaunchedAttempt.Member> part = member.part();
        return new ReplicaView(
                member.id(),
                member.state(),
                ReplicaId.parse(member.id()).orElseThrow().revision(),
                course.isTarget(member.replica()),
                part.map(LaunchedAttempt.Member::host).orElse(null),
                part.map(LaunchedAttempt.Member::gpus).orElse(List.of()),
                member.endpoint().map(ServiceEndpoints.Endpoint::url).orElse(null),
                part.map(LaunchedAttempt.Member::startedAt).orElse(null),
                member.replica().readyAt(),
                reason(member, whyNotRunning));
    }

    private static @Nullable Reason reason(ObservedReplica member, Function<String, Optional<Reason>> whyNotRunning) {
        Optional<String> failure = member.health()
                .map(HostReport.Health::failure);
        return switch (member.state()) {
            case READY, DRAINING, STOPPING -> null;
            case QUEUED ->
                whyNotRunning.apply(member.id()).orElse(new Reason("pending", "on its way through the scheduler"));
            case STARTING ->
                whyNotRunning
                        .apply(member.id())
                        .orElse(new Reason(
                                "starting",
                                "starting on " + member.part().orElseThrow().host()
                                        + failure.map(met -> ", where " + met).orElse("")));
            case UNHEALTHY -> new Reason("unhealthy", failure.orElse("failing its health checks"));
            case UNREACHABLE ->
                new Reason("host_unreachable", "host " + member.part().orElseThrow().host() + " is silent");
        };
    }

    private Rollout rollout() {
        int outdated = (int) members.stream()
                .filter(member -> !course.isTarget(member.replica()))
                .count();
        if (course.halt() != null) {
            return new Rollout(Rollout.State.FAILED, outdated, course.halt());
        }
        boolean onTrial = course.fallback().isPresent() && record.wanted() > 0;
        if (outdated == 0 && !onTrial) {
            return new Rollout(Rollout.State.COMPLETE, 0, null);
        }
        boolean stuck = ready() == 1
                && members.stream().noneMatch(ObservedReplica::isLeaving)
                && members.stream()
                        .anyMatch(member -> course.isTarget(member.replica()) && ScalingStep.findsNoRoom(member, now));
        return new Rollout(
                Rollout.State.ROLLING,
                outdated,
                stuck
                        ? new Reason(
                                "no_room",
                                "the new replica finds no GPUs, and the only ready one is not stopped for it: free some, raise its queue's maxGpus if that is reached, or delete the service and put it again")
                        : null);
    }

    private @Nullable Reason shortfall(List<ReplicaView> replicas) {
        if (ready() >= record.wanted()) {
            return null;
        }
        String count = ready() + " of " + record.wanted() + " replicas are ready; " + limit;
        RolloutState.Setback setback = course.setback();
        if (setback != null && course.isPaused(now)) {
            long seconds = Duration.between(now, setback.notBefore()).toSeconds() + 1;
            return new Reason(
                    "backing_off", count + setback.reason().message() + "; the next may start in " + seconds + " s");
        }
        for (int index = 0; index < replicas.size(); index++) {
            Reason reason = replicas.get(index).reason();
            if (reason != null) {
                ObservedReplica member = members.get(index);
                String before = course.failureBefore(member.orderedAt())
                        .filter(failure -> member.isComing())
                        .map(failure -> " (before it, " + failure.message() + ")")
                        .orElse("");
                return new Reason(reason.code(), count + "replica " + member.id() + ": " + reason.message() + before);
            }
        }
        Integer cap = course.target().spec().maxSwap();
        return cap == null
                ? new Reason("pending", count + "the rest are about to be ordered")
                : new Reason("swap_cap", count + "maxSwap lets it gain and give up " + cap + " GPUs a minute");
    }

    private long ready() {
        return members.stream().filter(member -> member.is(State.READY)).count();
    }
}
