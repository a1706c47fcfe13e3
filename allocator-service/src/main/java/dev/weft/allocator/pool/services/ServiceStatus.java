package dev.weft.allocator.pool.services;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.contracts.services.Rollout;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A service and its replicas as the API shows them, with the reasons for whatever is not ready. */
final class ServiceStatus {
    private final ServiceRecord record;
    private final RolloutState rollout;
    private final Autoscaler autoscaler;
    private final List<ObservedReplica> current;
    private final Instant now;
    private final String limit;

    ServiceStatus(ManagedService service, Instant now) {
        this.now = now;
        record = service.record();
        rollout = record.course();
        autoscaler = service.autoscaler();
        current = service.observeReplicas();
        if (service.allowance(now) == RolloutState.Allowance.FAILING) {
            limit =
                    "its starts keep failing, so it tries one at a time, after all jobs, until one is ready or it is put again; ";
        } else {
            limit = service.allowed(now) < record.wanted()
                    ? "it tries only " + service.allowed(now) + " until one is ready; "
                    : "";
        }
    }

    LiveServiceStatus now(Function<String, Optional<Reason>> whyNotRunning) {
        List<ReplicaView> replicas =
                current.stream().map(observed -> view(observed, whyNotRunning)).toList();
        return new LiveServiceStatus(
                record.name(),
                record.revision(),
                record.wanted(),
                autoscaler.load(),
                autoscaler.scaler().startTime(),
                replicas,
                rollout(),
                shortfall(replicas));
    }

    private ReplicaView view(ObservedReplica observed, Function<String, Optional<Reason>> whyNotRunning) {
        Optional<LaunchedAttempt.Member> part = observed.part();
        return new ReplicaView(
                observed.id(),
                observed.state(),
                ReplicaId.parse(observed.id()).orElseThrow().revision(),
                rollout.isTarget(observed.replica()),
                part.map(LaunchedAttempt.Member::host).orElse(null),
                part.map(LaunchedAttempt.Member::gpus).orElse(List.of()),
                observed.endpoint().map(ServiceEndpoints.Endpoint::url).orElse(null),
                part.map(LaunchedAttempt.Member::startedAt).orElse(null),
                observed.replica().readyAt(),
                reason(observed, whyNotRunning));
    }

    private static @Nullable Reason reason(ObservedReplica observed, Function<String, Optional<Reason>> whyNotRunning) {
        Optional<String> failure = observed.health().map(HostReport.Health::failure);
        return switch (observed.state()) {
            case READY, DRAINING, STOPPING -> null;
            case QUEUED ->
                whyNotRunning.apply(observed.id()).orElse(new Reason("pending", "on its way through the scheduler"));
            case STARTING ->
                whyNotRunning
                        .apply(observed.id())
                        .orElse(new Reason(
                                "starting",
                                "starting on " + observed.part().orElseThrow().host()
                                        + failure.map(met -> ", where " + met).orElse("")));
            case UNHEALTHY -> new Reason("unhealthy", failure.orElse("failing its health checks"));
            case UNREACHABLE ->
                new Reason(
                        "host_unreachable",
                        "host " + observed.part().orElseThrow().host() + " is silent");
        };
    }

    private Rollout rollout() {
        int outdated = (int) current.stream()
                .filter(observed -> !rollout.isTarget(observed.replica()))
                .count();
        if (rollout.halt() != null) {
            return new Rollout(Rollout.State.FAILED, outdated, rollout.halt());
        }
        boolean targetUnproven = rollout.fallback().isPresent() && record.wanted() > 0;
        if (outdated == 0 && !targetUnproven) {
            return new Rollout(Rollout.State.COMPLETE, 0, null);
        }
        boolean stuck = ready() == 1
                && current.stream().noneMatch(ObservedReplica::isLeaving)
                && current.stream()
                        .anyMatch(observed ->
                                rollout.isTarget(observed.replica()) && ScalingStep.findsNoRoom(observed, now));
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
        RolloutState.ReplicaBackoff setback = rollout.setback();
        if (setback != null && rollout.isPaused(now)) {
            long seconds = Duration.between(now, setback.notBefore()).toSeconds() + 1;
            return new Reason(
                    "backing_off", count + setback.reason().message() + "; the next may start in " + seconds + " s");
        }
        for (int index = 0; index < replicas.size(); index++) {
            Reason reason = replicas.get(index).reason();
            if (reason != null) {
                ObservedReplica observed = current.get(index);
                String before = rollout.failureBefore(observed.orderedAt())
                        .filter(failure -> observed.isQueuedOrStarting())
                        .map(failure -> " (before it, " + failure.message() + ")")
                        .orElse("");
                return new Reason(reason.code(), count + "replica " + observed.id() + ": " + reason.message() + before);
            }
        }
        Integer cap = rollout.target().spec().maxSwap();
        return cap == null
                ? new Reason("pending", count + "the rest are about to be ordered")
                : new Reason("swap_cap", count + "maxSwap lets it gain and give up " + cap + " GPUs a minute");
    }

    private long ready() {
        return current.stream().filter(observed -> observed.is(State.READY)).count();
    }
}
