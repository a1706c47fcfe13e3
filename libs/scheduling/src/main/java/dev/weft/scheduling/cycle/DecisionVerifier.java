package dev.weft.scheduling.cycle;

import dev.weft.scheduling.draft.Draft;
import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.model.Hold;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.HostSizes;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.Times;
import dev.weft.scheduling.verify.Verifier;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Checks a cycle's decisions against the pool's state: the blocks, the caps and the reservations. It shares no code
 * with what made the decisions, so that a fault there is not repeated here. Where a reservation accepts some risk, it
 * refuses only a start that is certain to break it.
 */
final class DecisionVerifier {
    /** A run is treated as certain to last until this quantile of its run time. */
    private static final double CERTAIN_QUANTILE = 1e-4;

    private final PoolState pool;
    private final Instant now;
    private final GpuSet working;
    private final Map<Object, Integer> held = new HashMap<>();
    private final List<Run> runs;

    /** For each fraction that starts, the jobs that were on its GPU before it. */
    private final Map<JobId, List<Job>> sharers = new HashMap<>();

    /** The shared GPUs that have a replica. They are counted in its service's demand. */
    private final Set<Block> servingGpus = new HashSet<>();

    private final Map<String, Instant> peaks = new HashMap<>();
    private final Map<Instant, Map<String, Integer>> strictlyHeld = new HashMap<>();
    private final Map<Instant, Map<String, Integer>> surelyHeld = new HashMap<>();

    private DecisionVerifier(PoolState pool, Instant now) {
        this.pool = pool;
        this.now = now;
        working = new GpuSet(pool.inventory().sizes());
        pool.inventory().hosts().forEach(host -> working.add(host.working(now)));
        runs = new ArrayList<>(pool.inventory().runs());
    }

    static void check(Draft draft) {
        for (Change.Decision decision : draft.decisions()) {
            if (decision instanceof Change.JobStopped stop) {
                require(
                        draft.job(stop.job()).preemptionClass().isSpot(),
                        draft.job(stop.job()),
                        "is stopped, and is not a spot job");
            }
        }
        if (!draft.started().isEmpty()) {
            var verifier = new DecisionVerifier(draft.pool(), draft.now());
            verifier.checkBlocks(draft.started(), draft.promises().values());
            if (draft.hasFractions()) {
                draft.runsAndStarts()
                        .filter(run -> run.job().preemptionClass() == PreemptionClass.REPLICA)
                        .forEach(run -> verifier.servingGpus.add(run.block()));
            }
            Set<JobId> promised =
                    draft.pool().planned().promises().stream().map(Promise::job).collect(Collectors.toSet());
            for (Run run : draft.started()) {
                verifier.checkCaps(run);
                // A promise was checked when it was made, and is kept even if the reservations have changed since.
                if (run.job().preemptionClass() == PreemptionClass.ON_DEMAND
                        && !promised.contains(run.job().id())) {
                    verifier.checkReservations(run);
                }
            }
        }
    }

    /**
     * Reuses the planners' verifier, by passing the starts as a plan of one step. That verifier allows one owner for
     * each GPU, and no gap in a block. So jobs that share a GPU are checked apart from it, and scattered GPUs are passed one by one.
     */
    private void checkBlocks(Collection<Run> started, Collection<Promise> promises) {
        HostSizes sizes = pool.inventory().sizes();
        var barred = new GpuSet(sizes);
        pool.inventory().hosts().forEach(host -> barred.add(host.whole()));
        barred.remove(working);
        runs.forEach(run -> barred.add(run.block()));
        promises.forEach(promise -> barred.add(promise.block()));
        List<JobDemand> jobs = new ArrayList<>();
        List<Plan.Placement> starts = new ArrayList<>();
        Map<Integer, List<Run>> byHost = new HashMap<>();
        for (Run run : started) {
            Job job = run.job();
            require(pool.held().get(job.id()) == null, job, "is still held");
            require(pool.inventory().canResume(job.needs(), run.block()), job, "could not read its checkpoint");
            boolean shares = false;
            for (Block.Part part : run.block().parts()) {
                Host host = pool.inventory().host(part.host());
                List<Run> there = byHost.computeIfAbsent(
                        host.id(), id -> new ArrayList<>(pool.inventory().runsOn(id)));
                List<Job> beside = there.stream()
                        .filter(other -> other.block().overlaps(part))
                        .map(Run::job)
                        .toList();
                require(job.needs().accepts(host), job, "does not suit " + host.name());
                require(
                        host.reachable() && !host.isDrained(now),
                        job,
                        "starts on " + host.name() + ", which is out of use");

                HostVerifier.checkCoresAndMemory(job, host, there);
                there.add(run);
                if (job.needs().gpuFraction() < 1) {
                    HostVerifier.checkSharing(job, beside);
                    shares = !beside.isEmpty();
                    sharers.put(job.id(), beside);
                }
            }
            List<Integer> numbers = sizes.numbers(run.block());
            boolean oneHost = run.block().parts().size() == 1;
            if (job.gpus().max() == 0) {
                require(oneHost && numbers.isEmpty(), job, "is a CPU job, and needs one host and no GPU");
            } else if (shares) {
                require(
                        numbers.size() == 1
                                && working.contains(run.block())
                                && promises.stream()
                                        .noneMatch(promise -> promise.block().overlaps(run.block())),
                        job,
                        "shares a GPU that is promised or out of use");
            } else if (oneHost && !sizes.contiguous() && !job.needs().exclusive()) {
                require(
                        IntStream.of(job.gpus().widths()).anyMatch(width -> width == numbers.size()),
                        job,
                        "has a width that it did not ask for");
                for (int gpu : numbers) {
                    String id = job.id() + " on " + gpu;
                    jobs.add(new JobDemand(id, job.priority(), 1, GpuRange.exactly(1), 0, List.of()));
                    starts.add(new Plan.Placement(id, 0, List.of(gpu)));
                }
            } else {
                GpuRange gpus =
                        job.needs().exclusive() ? GpuRange.exactly(run.block().width()) : job.gpus();
                jobs.add(new JobDemand(job.id().value(), job.priority(), 1, gpus, 0, List.of()));
                starts.add(new Plan.Placement(job.id().value(), 0, numbers));
            }
        }
        if (jobs.isEmpty()) {
            return;
        }
        List<Integer> hosts = pool.inventory().hosts().stream()
                .map(Host::gpus)
                .filter(gpus -> gpus > 0)
                .toList();
        List<Hold> holds = List.of(new Hold(sizes.numbers(barred.toBlock()), 0, 1));
        Verifier.check(new Problem(hosts, 1, 60, 1, 0, List.of(), jobs, holds), new Plan(starts, List.of()));
    }

    private void checkCaps(Run run) {
        Job job = run.job();
        Queue queue = pool.queue(job.queue());
        List<Job> beside = sharers.getOrDefault(job.id(), List.of());
        int gpus = beside.isEmpty() ? run.block().width() : 0;
        int ofUser = beside.stream().allMatch(other -> other.preemptionClass() == PreemptionClass.REPLICA)
                ? run.block().width()
                : 0;
        require(
                gpus == 0
                        || pool.queueUsage().held(job.queue()) + held.merge(job.queue(), gpus, Integer::sum)
                                <= queue.maxGpus(),
                job,
                "passes its queue's cap");
        require(
                job.preemptionClass() == PreemptionClass.REPLICA
                        || ofUser == 0
                        || pool.userUsage().held(job.owner()) + held.merge(job.owner(), ofUser, Integer::sum)
                                <= queue.maxGpusPerUser(),
                job,
                "passes its user's cap");
    }

    /**
     * Fails if, at a drain, a guarantee's deadline or a service's peak, the run would hold GPUs that are needed then.
     * Each time is checked twice: by time limits alone for strict owners, and by estimates for all.
     */
    private void checkReservations(Run run) {
        Job job = run.job();
        Queue queue = pool.queue(job.queue());
        boolean guaranteed =
                pool.queueUsage().held(job.queue()) + held.getOrDefault(job.queue(), 0) <= queue.guaranteedGpus();
        for (Block.Part part : run.block().parts()) {
            Instant drainAt = pool.inventory().host(part.host()).drainAt();
            require(drainAt == null || !isStillRunning(run, drainAt, true), job, "may outlast its host's drain");
        }
        if (run.width() == 0) {
            return;
        }
        runs.add(run);
        for (boolean strict : List.of(true, false)) {
            Map<Instant, Map<String, Integer>> heldAt = strict ? strictlyHeld : surelyHeld;
            if (job.needs().gpuFraction() < 1) {
                heldAt.clear();
            }
            heldAt.forEach((time, byQueue) -> count(run, time, strict, byQueue, new HashSet<>()));
            List<Queue> owed = pool.queues().stream()
                    .filter(other -> other.guaranteedGpus() > 0 && (other.strict() || !strict) && !other.equals(queue))
                    .toList();
            List<Service> served = pool.services().stream()
                    .filter(service -> service.risk() == 0 || !strict)
                    .toList();
            Stream.concat(
                            owed.stream().map(other -> now.plus(other.reclaimWithin())),
                            served.stream()
                                    .map(service -> peaks.computeIfAbsent(service.name(), name -> nextPeak(service))))
                    .filter(time -> isStillRunning(run, time, strict))
                    .forEach(time -> {
                        Map<String, Integer> byQueue = heldAt.computeIfAbsent(time, key -> heldAt(time, strict));
                        int slack = strict ? 0 : 1;
                        Map<String, Double> kept = new HashMap<>();
                        served.forEach(service -> kept.merge(service.queue(), wanted(service, time), Double::sum));
                        double own = kept.getOrDefault(job.queue(), 0.0);
                        require(
                                own == 0 || byQueue.getOrDefault(job.queue(), 0) + own - slack <= queue.maxGpus(),
                                job,
                                "takes room under its queue's cap that a service needs at " + time);
                        kept.replaceAll((name, gpus) -> Math.min(
                                gpus, Math.max(0, pool.queue(name).maxGpus() - byQueue.getOrDefault(name, 0))));
                        owed.stream()
                                .filter(other ->
                                        !now.plus(other.reclaimWithin()).isAfter(time))
                                .forEach(other -> kept.merge(
                                        other.name(),
                                        Math.max(0.0, other.guaranteedGpus() - byQueue.getOrDefault(other.name(), 0)),
                                        Math::max));
                        double all = kept.values().stream()
                                .mapToDouble(Double::doubleValue)
                                .sum();
                        int total = byQueue.values().stream()
                                .mapToInt(Integer::intValue)
                                .sum();
                        require(
                                guaranteed || all == 0 || total + all <= working.count() + slack,
                                job,
                                "takes GPUs that a service or a guarantee needs at " + time);
                    });
        }
    }

    private Instant nextPeak(Service service) {
        return service.needs().stream()
                .map(need -> need.at().isBefore(now) ? now : need.at())
                .max(Comparator.comparingDouble(time -> wanted(service, time)))
                .orElse(now);
    }

    private static double wanted(Service service, Instant time) {
        int index = Collections.binarySearch(
                service.needs(), new Service.Need(time, 0, 0), Comparator.comparing(Service.Need::at));
        Service.Need need =
                index == -1 ? new Service.Need(time, 0, 0) : service.needs().get(index < 0 ? -index - 2 : index);
        return service.gpuFraction()
                * service.gpusPerReplica()
                * (need.replicas() + (service.risk() == 0 ? need.deviation() : 0));
    }

    private Map<String, Integer> heldAt(Instant time, boolean strict) {
        Map<String, Integer> byQueue = new HashMap<>();
        Set<Block> shared = new HashSet<>(servingGpus);
        runs.forEach(run -> count(run, time, strict, byQueue, shared));
        return byQueue;
    }

    /** {@code shared} has the shared GPUs that are counted already. */
    private void count(Run run, Instant time, boolean strict, Map<String, Integer> byQueue, Set<Block> shared) {
        if (run.job().preemptionClass() == PreemptionClass.ON_DEMAND
                && !pool.stopping().contains(run.job().id())
                && isStillRunning(run, time, strict)
                && (run.job().needs().gpuFraction() >= 1 || shared.add(run.block()))) {
            byQueue.merge(run.job().queue(), working.count(run.block()), Integer::sum);
        }
    }

    /**
     * With {@code strict}, whether the run's time limit lets it last until {@code time}. Otherwise, whether it is
     * certain to by its estimate.
     */
    private boolean isStillRunning(Run run, Instant time, boolean strict) {
        Duration limit = run.job().timeLimit();
        return strict
                ? limit == null || run.startedAt().plus(limit).toEpochMilli() > time.toEpochMilli() + 1
                : run.hoursLeft(now, CERTAIN_QUANTILE) > Times.hours(now, time.plusSeconds(1));
    }

    static void require(boolean holds, Job job, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(job.id() + " " + otherwise);
        }
    }
}
