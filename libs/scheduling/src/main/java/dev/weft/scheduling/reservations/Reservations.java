package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.FairShares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.SchedulerTuning;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.pool.WaitingLine;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Builds the reservations of services, guarantees, drains, large jobs, claims and firm planned starts. */
final class Reservations {
    /** The hosts set aside for large jobs are lent to smaller jobs that should end within this many hours. */
    private static final double LARGE_JOB_HOURS = 1;

    private Reservations() {}

    /**
     * The reservations that any GPUs can meet. The services come before the guarantees, which {@link CapacityTimeline}
     * relies on.
     */
    static List<Reservation> ofAmounts(Draft draft) {
        List<Reservation> all = new ArrayList<>();
        for (Service service : draft.pool().services()) {
            List<Reservation.Amount> amounts = service.needs().stream()
                    .map(need -> amount(service, need, draft))
                    .toList();
            all.add(new Reservation(
                    FitResult.Kind.SERVICE_PEAK, service.name(), Block.NONE, amounts, (job, gpus) -> service.risk()));
        }
        for (Queue queue : draft.pool().queues()) {
            if (queue.guaranteedGpus() > 0) {
                var amount = new Reservation.Amount(Times.hours(queue.reclaimWithin()), queue.guaranteedGpus(), 0);
                all.add(new Reservation(
                        FitResult.Kind.GUARANTEED,
                        queue.name(),
                        Block.NONE,
                        List.of(amount),
                        (job, gpus) -> queue.strict() ? 0 : SchedulerTuning.DEFAULT_RISK));
            }
        }
        return all;
    }

    /**
     * The reserved blocks that do not depend on claims or the plan: drains, hosts for large jobs, and future replicas.
     */
    static List<Reservation> ofFixedBlocks(Draft draft) {
        List<Reservation> all = new ArrayList<>();
        for (Host host : draft.pool().inventory().hosts()) {
            if (host.drainAt() != null && !host.isDrained(draft.now())) {
                all.add(Reservation.ofBlock(
                        FitResult.Kind.DRAINING,
                        host.name(),
                        Block.of(host.whole()),
                        Times.hours(draft.now(), host.drainAt()),
                        (job, width) -> 0));
            }
        }
        if (draft.pool().largeJobHosts() > 0) {
            all.add(Reservation.ofBlock(
                    FitResult.Kind.LARGE_JOB_HOSTS,
                    "",
                    largeJobHosts(draft),
                    LARGE_JOB_HOURS,
                    (job, width) ->
                            draft.isLarge(job, width) ? Reservation.NOT_BINDING : SchedulerTuning.DEFAULT_RISK));
        }
        GpuSet unreserved = draft.working();
        draft.pool().services().stream()
                .filter(service -> service.gpusPerReplica() > 1)
                .sorted(Comparator.comparingInt(service -> -service.gpusPerReplica()))
                .forEach(service -> reserveReplicaBlocks(service, unreserved, draft, all));
        return all;
    }

    /** Replicas that are fractions need whole GPUs all the same, since no other user's work can share those. */
    private static Reservation.Amount amount(Service service, Service.Need need, Draft draft) {
        double replicas = service.risk() == 0 ? need.replicas() + need.deviation() : need.replicas();
        return new Reservation.Amount(
                Times.hours(draft.now(), need.at()),
                service.gpuFraction() < 1 ? service.gpusFor(replicas) : service.gpusPerReplica() * replicas,
                service.gpusPerReplica() * (service.risk() == 0 ? 0 : need.deviation()) / service.replicasPerGpu());
    }

    /** The largest hosts; among hosts of one size, those with the highest ids. */
    static Block largeJobHosts(Draft draft) {
        var gpus = new GpuSet(draft.sizes());
        draft.pool().inventory().hosts().stream()
                .sorted(Comparator.comparingInt(Host::gpus)
                        .thenComparingInt(Host::id)
                        .reversed())
                .limit(draft.pool().largeJobHosts())
                .forEach(host -> gpus.add(host.whole()));
        return gpus.toBlock();
    }

    /**
     * Reserves whole blocks for each rise in the demand of a service whose replicas need several GPUs. An amount alone
     * would not do, since a few scattered jobs can leave many GPUs free and no block. The blocks are chosen among the
     * GPUs that will be free by then, from the last hosts, because jobs fill the pool from the first.
     */
    private static void reserveReplicaBlocks(Service service, GpuSet unreserved, Draft draft, List<Reservation> all) {
        int width = service.gpusPerReplica();
        List<Run> runs = Stream.of(draft.pool().inventory().runs(), draft.bookings(), draft.started())
                .flatMap(Collection::stream)
                .toList();
        int kept = 0;
        for (Run run : runs) {
            if (run.job().isReplicaOf(service) && unreserved.contains(run.block())) {
                unreserved.remove(run.block());
                kept += width;
            }
        }
        for (Service.Need need : service.needs()) {
            if (service.gpus(need) > kept) {
                double hours = Times.hours(draft.now(), need.at());
                GpuSet free = unreserved.copy();
                runs.stream()
                        .filter(run -> !run.job().preemptionClass().isSpot()
                                && run.job()
                                                .chanceOfOutlasting(
                                                        run.width(),
                                                        run.hoursRun(draft.now()),
                                                        hours,
                                                        service.risk() == 0)
                                        > service.risk())
                        .forEach(run -> free.remove(run.block()));
                var chosen = new GpuSet(draft.sizes());
                var packing = new BlockFinder(draft.sizes(), width, false);
                for (; kept < service.gpus(need) && packing.fits(free); kept += width) {
                    Block block = packing.fullest(free, host -> -host).orElseThrow();
                    chosen.add(block);
                    free.remove(block);
                }
                unreserved.remove(chosen);
                all.add(Reservation.ofBlock(
                        FitResult.Kind.SERVICE_PEAK,
                        service.name(),
                        chosen.toBlock(),
                        hours,
                        (job, gpus) -> riskOfBlocks(service, job, gpus, draft)));
            }
        }
    }

    /** A service's blocks never keep another queue from using its guarantee. */
    private static double riskOfBlocks(Service service, Job job, int width, Draft draft) {
        if (job.isReplicaOf(service)) {
            return Reservation.NOT_BINDING;
        } else if (job.queue().equals(service.queue()) || !draft.isGuaranteed(job, width)) {
            return service.risk();
        }
        return job.preemptionClass().isSpot() ? Reservation.NOT_BINDING : Reservation.LAST_RESORT;
    }

    /** The queue whose guarantee or service the reservation is for. */
    static Queue queueOf(Reservation amount, Draft draft) {
        return draft.pool()
                .queue(
                        amount.kind() == FitResult.Kind.GUARANTEED
                                ? amount.owner()
                                : requireNonNull(draft.pool().service(amount.owner()))
                                        .queue());
    }

    static Reservation of(PlannedStart start, Draft draft) {
        return Reservation.ofBlock(
                FitResult.Kind.CLAIMED,
                start.job().value(),
                start.block(),
                Times.hours(draft.now(), start.at()),
                (job, width) -> job.id().equals(start.job()) ? Reservation.NOT_BINDING : SchedulerTuning.DEFAULT_RISK);
    }

    static Reservation of(Claim claim, Draft draft, FairShares shares) {
        WaitingLine.Place claimant = requireNonNull(draft.place(claim.job()));
        boolean strict = draft.isVeryWide(claim.block().width(), 2);
        return Reservation.ofBlock(
                FitResult.Kind.CLAIMED,
                claim.job().value(),
                claim.block(),
                hoursUntilFree(claim, draft),
                (job, width) -> !binds(claim, job, width, draft, shares)
                        ? Reservation.NOT_BINDING
                        : strict
                                ? 0
                                : job.priority() < claimant.job().priority()
                                        ? SchedulerTuning.DEFAULT_RISK
                                        : SchedulerTuning.PEER_RISK);
    }

    /**
     * When the claimant should be able to start. Borrowers are ignored, or each would push the time back and let in the
     * next. A run with a very uncertain estimate is trusted to go on only for as long again as it has run.
     */
    static double hoursUntilFree(Claim claim, Draft draft) {
        double hours = draft.pool().held().hoursToRelease(claim.job(), draft.pool(), draft.now());
        for (Run run : draft.runsOn(claim.block())) {
            if (!claim.borrowers().contains(run.job().id())) {
                boolean unknown = run.job().work().spread() > SchedulerTuning.WIDE_SPREAD;
                hours = Math.max(
                        hours, Math.min(draft.hoursLeft(run), unknown ? run.hoursRun(draft.now()) : Double.MAX_VALUE));
            }
        }
        return hours;
    }

    /**
     * Whether the claim holds the job back, which it does if the job comes after the claimant in the order. A job that
     * is being moved has no place in the order, and is always held back.
     */
    static boolean binds(Claim claim, Job job, int width, Draft draft, FairShares shares) {
        WaitingLine.Place mine = draft.place(job.id());
        WaitingLine.Place theirs = requireNonNull(draft.place(claim.job()));
        Job claimant = theirs.job();
        if (mine == null || job.preemptionClass() == PreemptionClass.REPLICA) {
            return true;
        } else if (!job.owner().equals(claimant.owner()) && draft.isAtUserCap(claimant)) {
            return false;
        } else if (draft.pool().held().get(claim.job()) != null) {
            return shares.bandForClaims(mine) < theirs.band() && !draft.isGuaranteed(job, width);
        } else if (!job.queue().equals(claimant.queue())) {
            return draft.isGuaranteed(claimant, claim.block().width()) || !draft.isGuaranteed(job, width);
        }
        boolean over = shares.isOverShare(claimant.owner());
        // Keeps a user who is over their share from starving: once ageing has raised their claimant, its claim holds
        // back jobs that have waited less than a turnover, and after an ageing period all jobs.
        boolean overdue = theirs.isRaised()
                && (Times.hours(job.waited(draft.now())) < draft.pool().turnoverHours()
                        || Times.hours(claim.since(), draft.now())
                                >= draft.pool().ageingPeriodHours());
        if (claim.since().isAfter(draft.now()) || (over != shares.isOverShare(job.owner()) && !(over && overdue))) {
            return shares.compare(mine, theirs) > 0;
        }
        // The claim of a user who is over their share also holds back that user's older jobs. They would otherwise take
        // GPUs that should go to another user.
        boolean ownJob = job.owner().equals(claimant.owner()) && !job.id().equals(claim.job());
        return (over && ownJob)
                ? mine.bandWithDeadline() <= theirs.bandWithDeadline()
                : shares.compareSeniority(mine, theirs) > 0;
    }
}
