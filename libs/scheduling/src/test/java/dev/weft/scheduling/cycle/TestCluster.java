package dev.weft.scheduling.cycle;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.model.GpuRange;
import dev.weft.scheduling.outlook.DeadlineRisk;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.outlook.WaitReasons;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.pool.EarlierAttempts;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.Needs;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WorkEstimate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A pool, its scheduler and a clock. Each event is followed by a cycle, as it is in the allocator. */
final class TestCluster {
    final PoolState pool = new PoolState(() -> requireNonNullElse(this.now, Instant.EPOCH), null);

    /** Every job that the scheduler has stopped, in order. */
    final List<String> stops = new ArrayList<>();

    final List<String> starts = new ArrayList<>();
    Instant now = Instant.EPOCH;

    static TestCluster hosts(int... sizes) {
        var cluster = new TestCluster();
        for (int host = 0; host < sizes.length; host++) {
            cluster.pool.apply(new Change.HostChanged(Host.healthy(host, "h" + host, sizes[host])));
        }
        return cluster;
    }

    static Host host(int id, int gpus, long usable, boolean reachable) {
        return new Host(id, "h" + id, gpus, Resources.UNLIMITED, usable, reachable, Set.of(), null);
    }

    static Host draining(int id, int gpus, Instant at) {
        return new Host(id, "h" + id, gpus, Resources.UNLIMITED, Block.firstGpus(gpus), true, Set.of(), at);
    }

    /** A service that needs nothing now, and exactly this many replicas from {@code at} on. */
    static Change service(int gpusPerReplica, Instant at, int replicas, double risk) {
        return new Change.ServiceChanged(new Service(
                "chat", "default", gpusPerReplica, List.of(new Service.Need(at, replicas, 0)), risk, 1000, false));
    }

    static Request job(String id, int gpus) {
        return new Request(id, GpuRange.exactly(gpus));
    }

    static Request job(String id, int minGpus, int maxGpus) {
        return new Request(id, new GpuRange(minGpus, maxGpus));
    }

    /** A CPU job of an hour. */
    static Request cpuJob(String id, double cores, long gibibytes) {
        return job(id, 0).using(1, resources(cores, gibibytes)).minutes(60);
    }

    static Request fraction(String id, double part) {
        return job(id, 1).using(part, Resources.NONE);
    }

    static Resources resources(double cores, long gibibytes) {
        return new Resources(cores, gibibytes << 30);
    }

    static Host sized(int id, int gpus, double cores, long gibibytes) {
        return new Host(id, "h" + id, gpus, resources(cores, gibibytes), Block.firstGpus(gpus), true, Set.of(), null);
    }

    /** Jobs named {@code prefix} and a number from 0. */
    static Request[] jobs(String prefix, int count, int gpus, UnaryOperator<Request> each) {
        return IntStream.range(0, count)
                .mapToObj(i -> each.apply(job(prefix + i, gpus)))
                .toArray(Request[]::new);
    }

    /** A job that is still being described. Unless told otherwise, nothing is known of its length. */
    static final class Request {
        private final String id;
        private Needs needs;
        private String queue = "default";
        private String user = "ann";
        private String service = "chat";
        private Set<String> failedOn = Set.of();
        private PreemptionClass preemptionClass = PreemptionClass.ON_DEMAND;
        private int priority = 5;
        private WorkEstimate work;
        private Duration limit;
        private Duration finishIn;

        private Request(String id, GpuRange gpus) {
            this.id = id;
            needs = Needs.of(gpus);
            work = WorkEstimate.of(4.0 * gpus.min(), 24.0 * gpus.min());
        }

        Request priority(int value) {
            priority = value;
            return this;
        }

        Request in(String name) {
            queue = name;
            return this;
        }

        Request as(PreemptionClass value) {
            preemptionClass = value;
            return this;
        }

        /** A replica of this service. */
        Request of(String name) {
            service = name;
            work = WorkEstimate.ENDLESS;
            return as(PreemptionClass.REPLICA);
        }

        /** The user who owns the replica's service. */
        Request ownedBy(String name) {
            needs = needs.ofReplica(needs.gpuFraction(), name);
            return this;
        }

        Request spot() {
            return as(PreemptionClass.SPOT_SAVING);
        }

        Request exclusive() {
            needs = new Needs(needs.gpus(), 1, needs.resources(), true, needs.traits(), needs.avoid());
            return this;
        }

        Request needing(String trait) {
            needs = new Needs(needs.gpus(), 1, needs.resources(), needs.exclusive(), Set.of(trait), needs.avoid());
            return this;
        }

        Request avoiding(String... hosts) {
            needs = new Needs(needs.gpus(), 1, needs.resources(), needs.exclusive(), needs.traits(), Set.of(hosts));
            return this;
        }

        Request resuming(CheckpointHosts hosts) {
            needs = needs.resuming(hosts, needs.gpus());
            return this;
        }

        Request minutes(double minutes) {
            double gpuHours = minutes / 60 * Math.max(1, needs.gpus().min());
            work = WorkEstimate.of(gpuHours, gpuHours);
            return this;
        }

        /** With a median and a p90. */
        Request minutes(double p50, double p90) {
            work = WorkEstimate.of(
                    p50 / 60 * needs.gpus().min(), p90 / 60 * needs.gpus().min());
            return this;
        }

        Request by(String name) {
            user = name;
            return this;
        }

        Request failedOn(String host) {
            failedOn = Set.of(host);
            return this;
        }

        Request using(double gpuFraction, Resources resources) {
            needs = new Needs(needs.gpus(), gpuFraction, resources, false, needs.traits(), needs.avoid());
            return this;
        }

        Request limitMinutes(int minutes) {
            limit = Duration.ofMinutes(minutes);
            return this;
        }

        /** Its deadline, counted from its submission. */
        Request dueInMinutes(int minutes) {
            finishIn = Duration.ofMinutes(minutes);
            return this;
        }

        Job at(Instant time) {
            var owner = new JobOwner(queue, preemptionClass == PreemptionClass.REPLICA ? service : user);
            return new Job(
                    new JobId(id),
                    owner,
                    priority,
                    preemptionClass,
                    needs,
                    time,
                    work,
                    limit,
                    EarlierAttempts.none(time),
                    failedOn,
                    finishIn == null ? null : time.plus(finishIn));
        }
    }

    /** The jobs arrive in one burst. */
    TestCluster submit(Request... jobs) {
        Stream.of(jobs).forEach(job -> pool.apply(new Change.JobQueued(job.at(now))));
        return cycle();
    }

    /** Has a job running on a host's GPUs from {@code firstGpu} on, without asking the scheduler. */
    TestCluster with(Request request, int host, int firstGpu) {
        Job job = request.at(now);
        int width = job.gpus().min();
        pool.apply(new Change.JobQueued(job));
        pool.apply(new Change.JobStarted(
                job.id(), Block.of(new Block.Part(host, Block.firstGpus(width) << firstGpu)), width, now));
        return this;
    }

    /** The job is held until these have ended. */
    TestCluster hold(Request job, String... after) {
        return change(
                new Change.JobHeld(job.at(now), Stream.of(after).map(JobId::new).toList(), 0));
    }

    /** The job is held for this long. */
    TestCluster hold(Request job, Duration time) {
        return change(new Change.JobHeld(job.at(now.plus(time)), List.of(), 0));
    }

    TestCluster end(String... ids) {
        Stream.of(ids).forEach(id -> pool.apply(new Change.JobLeft(new JobId(id))));
        return cycle();
    }

    /** Jobs that were told to stop have done so, and are queued again. */
    TestCluster exit(String... ids) {
        Stream.of(ids)
                .forEach(id -> pool.apply(
                        new Change.JobQueued(pool.inventory().run(new JobId(id)).requeued(now, now))));
        return cycle();
    }

    /** Lets stopped jobs exit until no more are stopped. Fails if that goes on and on. */
    TestCluster settle() {
        for (int round = 0; !pool.stopping().isEmpty(); round++) {
            assertThat(round).as("rounds of stopping").isLessThan(20);
            exit(pool.stopping().stream().map(JobId::value).toArray(String[]::new));
        }
        return this;
    }

    TestCluster change(Host host) {
        return change(new Change.HostChanged(host));
    }

    TestCluster change(Change change) {
        pool.apply(change);
        return cycle();
    }

    TestCluster queue(String name, int guaranteed, int cap, double weight) {
        return change(
                new Change.QueueChanged(new Queue(name, guaranteed, cap, Queue.NO_CAP, weight, Duration.ZERO, true)));
    }

    TestCluster pass(Duration time) {
        now = now.plus(time);
        return cycle();
    }

    private TestCluster cycle() {
        for (Change.Decision decision : Scheduler.decide(pool)) {
            pool.apply(decision);
            if (decision instanceof Change.JobStopped stop) {
                stops.add(stop.job().value());
            } else if (decision instanceof Change.JobStarted start) {
                starts.add(start.job().value());
            }
        }
        return this;
    }

    /** The replicas that their services are to drain. */
    String[] recalled() {
        return pool.planned().promises().stream()
                .flatMap(promise -> pool.recalledReplicas(promise).stream())
                .map(run -> run.job().id().value())
                .distinct()
                .toArray(String[]::new);
    }

    List<String> running() {
        return pool.inventory().runs().stream()
                .map(run -> run.job().id().value())
                .toList();
    }

    List<String> waiting() {
        return pool.backlog().byArrival().stream()
                .map(place -> place.job().id().value())
                .toList();
    }

    List<Integer> gpusOf(String id) {
        Run run = pool.inventory().run(new JobId(id));
        return run == null ? List.of() : pool.inventory().sizes().numbers(run.block());
    }

    int hostOf(String id) {
        return pool.inventory().run(new JobId(id)).block().parts().get(0).host();
    }

    Projection projection() {
        return new Projection(pool);
    }

    /** From now. */
    Optional<Duration> expectedWait(String id) {
        return start(id).map(start -> Duration.between(now, start.expected()));
    }

    Optional<Projection.Start> start(String id) {
        return projection().start(pool.place(new JobId(id)).orElseThrow(), false);
    }

    double risk(String id) {
        var job = new JobId(id);
        Run run = pool.inventory().run(job);
        return (run != null
                        ? DeadlineRisk.of(run, now)
                        : projection().deadlineRisk(pool.place(job).orElseThrow(), false))
                .orElseThrow();
    }

    String reason(String id) {
        return Optional.ofNullable(pool.backlog().place(new JobId(id)))
                .flatMap(place -> new WaitReasons(pool).of(place.job()))
                .map(obstacle -> obstacle.kind() + ": " + obstacle.message())
                .orElse("none");
    }
}
