package dev.weft.scheduling.reservations;

import static java.util.Objects.requireNonNull;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.order.Shares;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Claim;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.Packing;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.Policy;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Tenure;
import dev.weft.scheduling.pool.Times;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Makes a reservation for each owner: services, guarantees, drains, large jobs, blocked jobs and planned starts. */
final class Reservations {
    /** What the pool's {@code largeJobHosts} means: they are lent to jobs that should be gone this soon. */
    private static final double LARGE_JOB_HOURS = 1;

    private Reservations() {}

    /** Those that any GPUs will meet: the services, and then the guarantees. */
    static List<Reservation> ofAmounts(Draft draft) {
        List<Reservation> all = new ArrayList<>();
        for (Service service : draft.pool().services()) {
            int width = service.gpusPerReplica();
            List<Reservation.Amount> amounts = service.needs().stream()
                    .map(need -> new Reservation.Amount(
                            Times.hours(draft.now(), need.at()),
                            width * (service.risk() == 0 ? need.replicas() + need.deviation() : need.replicas()),
                            width * (service.risk() == 0 ? 0 : need.deviation())))
                    .toList();
            all.add(new Reservation(
                    Verdict.Kind.SERVICE_PEAK, service.name(), Block.NONE, amounts, (job, gpus) -> service.risk()));
        }
        for (Queue queue : draft.pool().queues()) {
            if (queue.guaranteedGpus() > 0) {
                var amount = new Reservation.Amount(Times.hours(queue.reclaimWithin()), queue.guaranteedGpus(), 0);
                all.add(new Reservation(
                        Verdict.Kind.GUARANTEED,
                        queue.name(),
                        Block.NONE,
                        List.of(amount),
                        (job, gpus) -> queue.strict() ? 0 : draft.policy().risk()));
            }
        }
        return all;
    }

    /** The places that stay as they are for a whole cycle. */
    static List<Reservation> ofFixedPlaces(Draft draft) {
        List<Reservation> all = new ArrayList<>();
        for (Host host : draft.pool().inventory().hosts()) {
            if (host.drainAt() != null && !host.isDrained(draft.now())) {
                all.add(Reservation.ofPlace(
                        Verdict.Kind.DRAINING,
                        host.name(),
                        Block.of(host.whole()),
                        Times.hours(draft.now(), host.drainAt()),
                        (job, width) -> 0));
            }
        }
        if (draft.pool().largeJobHosts() > 0) {
            all.add(Reservation.ofPlace(
                    Verdict.Kind.LARGE_JOB_HOSTS,
                    "",
                    largeJobHosts(draft),
                    LARGE_JOB_HOURS,
                    (job, width) -> draft.isLarge(job, width)
                            ? Reservation.UNBOUND
                            : draft.policy().risk()));
        }
        GpuSet unkept = draft.working();
        draft.pool().services().stream()
                .filter(service -> service.gpusPerReplica() > 1)
                .sorted(Comparator.comparingInt(service -> -service.gpusPerReplica()))
                .forEach(service -> keepBlocks(service, unkept, draft, all));
        return all;
    }

    /** The largest hosts, and of those the last. */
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
     * An amount would not do for replicas of several GPUs: a few scattered jobs can leave many GPUs free and no block. So
     * each rise also keeps blocks, among the GPUs that will be free by then, and from the last hosts since jobs fill the first.
     */
    private static void keepBlocks(Service service, GpuSet unkept, Draft draft, List<Reservation> all) {
        int width = service.gpusPerReplica();
        List<Run> runs = Stream.of(draft.pool().inventory().runs(), draft.bookings(), draft.started())
                .flatMap(Collection::stream)
                .toList();
        int kept = 0;
        for (Run run : runs) {
            if (run.job().isReplicaOf(service) && unkept.contains(run.block())) {
                unkept.remove(run.block());
                kept += width;
            }
        }
        for (Service.Need need : service.needs()) {
            if (service.gpus(need) > kept) {
                double hours = Times.hours(draft.now(), need.at());
                GpuSet free = unkept.copy();
                runs.stream()
                        .filter(run -> !run.job().tenure().isSpot()
                                && run.job()
                                                .outlasts(
                                                        run.width(),
                                                        run.hoursRun(draft.now()),
                                                        hours,
                                                        service.risk() == 0)
                                        > service.risk())
                        .forEach(run -> free.remove(run.block()));
                var chosen = new GpuSet(draft.sizes());
                var packing = new Packing(draft.sizes(), width, false);
                for (; kept < service.gpus(need) && packing.fits(free); kept += width) {
                    Block block = packing.fullest(free, host -> -host).orElseThrow();
                    chosen.add(block);
                    free.remove(block);
                }
                unkept.remove(chosen);
                all.add(Reservation.ofPlace(
                        Verdict.Kind.SERVICE_PEAK,
                        service.name(),
                        chosen.toBlock(),
                        hours,
                        (job, gpus) -> riskOfBlocks(service, job, gpus, draft)));
            }
        }
    }

    /** A service's blocks keep no other queue from its guarantee. */
    private static double riskOfBlocks(Service service, Job job, int width, Draft draft) {
        if (job.isReplicaOf(service)) {
            return Reservation.UNBOUND;
        } else if (job.queue().equals(service.queue()) || !draft.isGuaranteed(job, width)) {
            return service.risk();
        }
        return job.tenure().isSpot() ? Reservation.UNBOUND : Reservation.LAST_RESORT;
    }

    /** The queue that a reservation of an amount counts for. */
    static Queue queueOf(Reservation amount, Draft draft) {
        return draft.pool()
                .queue(
                        amount.kind() == Verdict.Kind.GUARANTEED
                                ? amount.owner()
                                : requireNonNull(draft.pool().service(amount.owner()))
                                        .queue());
    }

    static Reservation of(PlannedStart start, Draft draft) {
        return Reservation.ofPlace(
                Verdict.Kind.CLAIMED,
                start.job().value(),
                start.block(),
                Times.hours(draft.now(), start.at()),
                (job, width) -> job.id().equals(start.job())
                        ? Reservation.UNBOUND
                        : draft.policy().risk());
    }

    static Reservation of(Claim claim, Draft draft, Shares shares) {
        Line.Place claimant = requireNonNull(draft.place(claim.job()));
        Policy policy = draft.policy();
        boolean strict = draft.isVast(claim.block().width(), 2);
        return Reservation.ofPlace(
                Verdict.Kind.CLAIMED,
                claim.job().value(),
                claim.block(),
                hoursUntilWhole(claim, draft),
                (job, width) -> !binds(claim, job, width, draft, shares)
                        ? Reservation.UNBOUND
                        : strict ? 0 : job.priority() < claimant.job().priority() ? policy.risk() : policy.peerRisk());
    }

    /** Borrowers do not count, or each could make room for the next. A job of unknown length may end at any time. */
    static double hoursUntilWhole(Claim claim, Draft draft) {
        double hours = draft.pool().held().hoursToRelease(claim.job(), draft.pool(), draft.now());
        for (Run run : draft.runsOn(claim.block())) {
            if (!claim.borrowers().contains(run.job().id())) {
                boolean unknown = run.job().work().spread() > draft.policy().wideSpread();
                hours = Math.max(
                        hours, Math.min(draft.hoursLeft(run), unknown ? run.hoursRun(draft.now()) : Double.MAX_VALUE));
            }
        }
        return hours;
    }

    /** Whether the job comes after the claimant. One that is being moved has no place in the order, and does. */
    static boolean binds(Claim claim, Job job, int width, Draft draft, Shares shares) {
        Line.Place mine = draft.place(job.id());
        Line.Place theirs = requireNonNull(draft.place(claim.job()));
        Job claimant = theirs.job();
        if (mine == null || job.tenure() == Tenure.REPLICA) {
            return true;
        } else if (!job.owner().equals(claimant.owner()) && draft.isAtUserCap(claimant)) {
            return false;
        } else if (draft.pool().held().get(claim.job()) != null) {
            return mine.band() < theirs.band() && !draft.isGuaranteed(job, width);
        } else if (!job.queue().equals(claimant.queue())) {
            return draft.isGuaranteed(claimant, claim.block().width()) || !draft.isGuaranteed(job, width);
        }
        boolean over = shares.isOver(claimant.owner());
        // Once raised, even an over-share claimant keeps its GPUs from newcomers, and in the end from all.
        boolean overdue = theirs.isRaised()
                && (Times.hours(job.waited(draft.now())) < draft.pool().turnoverHours()
                        || Times.hours(claim.since(), draft.now())
                                >= draft.pool().patienceHours());
        if (claim.since().isAfter(draft.now()) || (over != shares.isOver(job.owner()) && !(over && overdue))) {
            return shares.compare(mine, theirs) > 0;
        }
        // The block that an over-share user's claim collects may go to another user, so it binds that user's older jobs
        // too.
        boolean ownJob = job.owner().equals(claimant.owner()) && !job.id().equals(claim.job());
        return (over && ownJob) ? mine.band() <= theirs.band() : Line.BY_SENIORITY.compare(mine, theirs) > 0;
    }
}
