package dev.weft.scheduling.outlook;

import dev.weft.scheduling.draft.CpuHosts;
import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.reservations.FitResult;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Explains a wait for cores or memory: any wait of a CPU job, and that of a GPU job beside free GPUs. */
final class ResourceReasons {
    private final Draft draft;
    private final HostRoom room;

    ResourceReasons(Draft draft, HostRoom room) {
        this.draft = draft;
        this.room = room;
    }

    /** Empty if the job can start now. */
    Optional<FitResult.Obstacle> ofCpuJob(Job job) {
        List<Host> open = CpuHosts.open(job, draft);
        if (open.stream().anyMatch(host -> room.fits(job, host))) {
            return Optional.empty();
        }
        FitResult.Obstacle found = CheckpointReasons.explain(
                job.needs().checkpoint(), open.isEmpty() ? whyNoHost(job) : whyNoRoom(job, open));
        Resources need = job.needs().resources();
        return Optional.of(
                obstacle(found.kind(), "needs " + ReasonText.resources(need, need) + "; " + found.message()));
    }

    private FitResult.Obstacle whyNoHost(Job job) {
        List<Host> large = CpuHosts.largeEnough(job, draft);
        List<Host> inUse =
                large.stream().filter(host -> CpuHosts.isInUse(host, draft)).toList();
        if (!inUse.isEmpty()) {
            return obstacle(
                    FitResult.Kind.DRAINING,
                    "it could outlast the drain of " + names(inUse)
                            + "; a spot job could start there, or one with a timeLimit that ends before the drain");
        } else if (!large.isEmpty()) {
            return obstacle(
                    FitResult.Kind.HOSTS_DOWN,
                    "the hosts that could run it are drained, unreachable or out of use: " + names(large));
        }
        Needs needs = job.needs();
        List<Host> suitable = draft.pool().inventory().hosts().stream()
                .filter(host -> host.traits().containsAll(needs.traits())
                        && !needs.avoid().contains(host.name()))
                .toList();
        return obstacle(
                FitResult.Kind.NO_SUITABLE_HOST,
                closest(job, suitable, host -> HostRoom.leftWhenIdle(job, host))
                        .map(host -> "no host is large enough: even when idle, "
                                + shortfall(job, host, HostRoom.leftWhenIdle(job, host)))
                        .orElseGet(
                                () -> "the pool has no host that " + NoBlockReasons.conditions(needs, "runs", "is")));
    }

    /** Why none of these hosts, of which there is at least one, has room for the job. */
    FitResult.Obstacle whyNoRoom(Job job, List<Host> hosts) {
        for (Host host : hosts) {
            Claim claim = draft.coreClaims().get(host.id());
            if (claim != null
                    && claim.job().equals(job.id())
                    && !HostRoom.fitsBeside(job, host, draft.runsOn(host.id()))) {
                return obstacle(
                        room.fits(job, host, draft::isStopping)
                                ? FitResult.Kind.MAKING_ROOM
                                : FitResult.Kind.HOSTS_FULL,
                        shortfall(job, host, room.left(job, host)) + ", and keeps for it what falls free");
            }
        }
        Host host = closest(job, hosts, any -> room.left(job, any)).orElseThrow();
        Resources need = job.needs().resources();
        Resources left = room.left(job, host);
        List<String> first = room.claimants(job, host).stream()
                .map(other -> other.id().value())
                .toList();
        if (left.covers(need) && !first.isEmpty() && HostRoom.fitsBeside(job, host, draft.runsOn(host.id()))) {
            return obstacle(
                    FitResult.Kind.CLAIMED,
                    "the free cores and memory of %s are kept for %s".formatted(host.name(), ReasonText.some(first)));
        }
        return obstacle(
                FitResult.Kind.HOSTS_FULL, (hosts.size() > 1 ? "no host has room: " : "") + shortfall(job, host, left));
    }

    /** The host that has the largest part of the resource that it is shortest of. */
    private static Optional<Host> closest(Job job, List<Host> hosts, Function<Host, Resources> left) {
        Resources need = job.needs().resources();
        return hosts.stream().max(Comparator.comparingDouble(host -> {
            Resources has = left.apply(host);
            return Math.min(
                    need.cores() == 0 ? 1 : has.cores() / need.cores(),
                    need.memory() == 0 ? 1 : (double) has.memory() / (double) need.memory());
        }));
    }

    /** Names only the resources that are short. */
    private static String shortfall(Job job, Host host, Resources left) {
        Resources need = job.needs().resources();
        var lacking = new Resources(
                left.cores() < need.cores() ? need.cores() : 0, left.memory() < need.memory() ? need.memory() : 0);
        if (lacking.equals(Resources.NONE)) {
            return job.needs().exclusive()
                    ? host.name() + " runs other jobs"
                    : host.name() + " is taken by an exclusive job";
        }
        return "%s has %s left%s"
                .formatted(
                        host.name(),
                        ReasonText.resources(left, lacking),
                        job.isCpuOnly() && host.gpus() > 0 ? " beside what its GPUs keep" : "");
    }

    private static String names(List<Host> hosts) {
        return ReasonText.some(hosts.stream().map(Host::name).toList());
    }

    private static FitResult.Obstacle obstacle(FitResult.Kind kind, String message) {
        return new FitResult.Obstacle(kind, () -> message);
    }
}
