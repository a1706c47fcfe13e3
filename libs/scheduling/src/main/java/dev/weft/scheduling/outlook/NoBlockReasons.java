package dev.weft.scheduling.outlook;

import dev.weft.scheduling.claims.Claims;
import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.draft.HostRoom;
import dev.weft.scheduling.draft.ReasonText;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.reservations.FitCheck;
import dev.weft.scheduling.reservations.FitResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Says why there is no block for a job. */
final class NoBlockReasons {
    private final Draft draft;
    private final FitCheck check;
    private final HostSizes sizes;
    private final Map<Needs, String> nextBlocks = new HashMap<>();

    NoBlockReasons(Draft draft, FitCheck check) {
        this.draft = draft;
        this.check = check;
        sizes = draft.sizes();
    }

    Optional<FitResult.Obstacle> whyNeverFits(Job job, int width) {
        if (!sizes.canHold(width)) {
            return Optional.of(new FitResult.Obstacle(
                    FitResult.Kind.TOO_WIDE,
                    () -> "that must be on one host or whole hosts, and the pool has %d, and at most %d on a host"
                            .formatted(sizes.total(), sizes.largest())));
        }
        if (draft.blockFinder(job, width).fits(check.placement().hostsWhere(job.needs()::accepts))) {
            return Optional.empty();
        }
        return Optional.of(new FitResult.Obstacle(
                FitResult.Kind.NO_SUITABLE_HOST,
                () -> "the pool has too few hosts that " + conditions(job.needs(), "run", "are")));
    }

    /** What the job asks of a host, with the verbs in the singular or the plural. */
    static String conditions(Needs needs, String run, String are) {
        List<String> conditions = new ArrayList<>();
        needs.traits().stream().sorted().forEach(trait -> conditions.add(run + " " + trait + " jobs"));
        needs.avoid().stream().sorted().forEach(host -> conditions.add(are + " not " + host));
        if (!needs.isCpuOnly() && !needs.resources().equals(Resources.NONE)) {
            conditions.add("have " + ReasonText.resources(needs.resources(), needs.resources()));
        }
        return String.join(" and ", conditions);
    }

    FitResult.Obstacle whyNoneIsFree(Job job, int width) {
        GpuSet free = check.placement().onSuitableHosts(job.needs(), draft.free());
        int count = free.count();
        BlockFinder packing = draft.blockFinder(job, width);
        HostRoom room = check.placement().room();
        List<Host> crowded = packing.fits(free)
                ? draft.pool().inventory().hosts().stream()
                        .filter(host -> free.count(host.whole()) >= Math.max(1, Math.min(width, host.gpus()))
                                && !room.fits(job, host))
                        .toList()
                : List.of();
        if (!crowded.isEmpty()) {
            FitResult.Obstacle why = new ResourceReasons(draft, room).whyNoRoom(job, crowded);
            return new FitResult.Obstacle(why.kind(), () -> ReasonText.are(count) + " free, but " + why.message());
        }
        GpuSet unheld = check.placement().hostsWhere(job.needs()::accepts);
        draft.pool().inventory().runs().forEach(run -> unheld.remove(run.block()));
        draft.promises().values().forEach(promise -> unheld.remove(promise.block()));
        if (check.placement().narrowest(job).isEmpty() || packing.fits(unheld)) {
            return new FitResult.Obstacle(
                    FitResult.Kind.HOSTS_DOWN, () -> "%s free, and %s".formatted(ReasonText.are(count), outOfUse(job)));
        }
        if (count >= width && free.contains(packing.required())) {
            return new FitResult.Obstacle(
                    FitResult.Kind.FRAGMENTED,
                    () -> "%s free, but %s; %s"
                            .formatted(ReasonText.are(count), mostTogether(free, packing), waitsFor(job, width)));
        }
        return new FitResult.Obstacle(
                FitResult.Kind.HOSTS_FULL,
                () -> "%d of %d free; %s"
                        .formatted(
                                count,
                                check.placement()
                                        .onSuitableHosts(job.needs(), draft.working())
                                        .count(),
                                waitsFor(job, width)));
    }

    private String mostTogether(GpuSet free, BlockFinder packing) {
        int width = packing.width();
        if (width > sizes.largest() || packing.exclusive()) {
            int whole = check.placement()
                    .hostsWhere(host -> free.count(host.whole()) == host.gpus())
                    .count();
            return whole < width ? "only " + whole + " as whole hosts" : "no set of whole hosts adds up to " + width;
        }
        int most = IntStream.iterate(width - 1, count -> count - 1)
                .filter(count -> new BlockFinder(sizes, count, false).fits(free))
                .findFirst()
                .orElseThrow();
        return "at most " + most + (sizes.contiguous() ? " together" : " on one host");
    }

    private String waitsFor(Job job, int width) {
        Claim claim = draft.claimOf(job);
        if (claim != null && !draft.runsOn(claim.block()).isEmpty()) {
            return "it has claimed %d on %s, and waits for %s to end"
                    .formatted(
                            claim.block().width(),
                            ReasonText.hosts(claim.block(), draft),
                            ReasonText.jobs(draft.runsOn(claim.block())));
        }
        List<String> claimants = draft.claims().values().stream()
                .map(other -> other.job().value())
                .filter(other -> !other.equals(job.id().value()))
                .toList();
        return nextBlocks.computeIfAbsent(job.needs(), needs -> nextBlock(job, width))
                + (claimants.isEmpty()
                        ? ""
                        : "; " + ReasonText.some(claimants) + (claimants.size() == 1 ? " is" : " are")
                                + " waiting with a claim");
    }

    private String nextBlock(Job job, int width) {
        return new Claims(draft, check)
                .soonestFreeBlock(job, width, check.placement().onSuitableHosts(job.needs(), draft.unpromised()))
                .map(block -> "the next such block is held by " + ReasonText.jobs(draft.runsOn(block)))
                .orElseGet(() -> "the GPUs that are being freed are held for "
                        + ReasonText.some(draft.promises().keySet().stream()
                                .map(JobId::value)
                                .toList()));
    }

    private String outOfUse(Job job) {
        List<String> hosts = new ArrayList<>();
        for (Host host : draft.pool().inventory().hosts()) {
            int unusable = host.gpus() - host.working(draft.now()).width();
            if (job.needs().accepts(host) && (!host.reachable() || host.isDrained(draft.now()))) {
                hosts.add(host.name() + " (" + ReasonText.gpus(host.gpus()) + ") is "
                        + (host.reachable() ? "drained" : "unreachable"));
            } else if (job.needs().accepts(host) && unusable > 0) {
                hosts.add(host.name() + " has " + ReasonText.gpus(unusable) + " out of use");
            }
        }
        return ReasonText.some(hosts);
    }
}
