package dev.weft.simulation;

import static dev.weft.contracts.api.Names.DEFAULT_POOL;
import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.jobs.Estimate;
import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.ServiceRequest;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The workload: users and an admin, who go through admission, and a forecast service that makes random estimates. */
final class SimulatedUsers {
    private static final String CAPPED = "capped";
    private static final String GUARANTEED = "guaranteed";
    private static final String SERVICE = "chat";
    private static final long TIME_TO_NOTICE = 130 * SECOND;

    /** Each fits on an empty host with GPUs. */
    private static final List<Map<String, Object>> PARTS_OF_A_HOST = List.of(
            Map.of("gpus", 0),
            Map.of("gpus", 0, "cpus", 4),
            Map.of("gpus", 0, "cpus", 8),
            Map.of("gpus", 0, "cpus", 2, "memory", "32G"),
            Map.of("gpuFraction", 0.25),
            Map.of("gpuFraction", 0.5),
            Map.of("gpuFraction", 0.75),
            Map.of("gpuFraction", 0.25, "cpus", 4, "memory", "8G"),
            Map.of("gpus", 1, "cpus", 8),
            Map.of("gpus", 2, "memory", "48G"),
            Map.of("gpus", SimulatedHost.GPUS, "cpus", 16));

    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final SimulatedAdmission admission;
    private final InvariantChecker checker;
    private final List<SimulatedHost> hosts;
    private final Clock clock;
    private final int cap;
    private final boolean serving;
    private final List<String> jobs = new ArrayList<>();
    private final String serviceQueue;
    private final boolean hasTraffic;
    private final boolean evicting;
    private final double shareOfSmallJobs;
    private long serviceRevision;
    private Instant latestSubmission = Instant.EPOCH;

    SimulatedUsers(
            SimulatedWorld world,
            SimulatedKafka bus,
            SimulatedAdmission admission,
            InvariantChecker checker,
            List<SimulatedHost> hosts,
            Clock clock) {
        this.world = world;
        this.bus = bus;
        this.admission = admission;
        this.checker = checker;
        this.hosts = hosts;
        this.clock = clock;
        cap = world.oneOf(List.of(SimulatedHost.GPUS, SimulatedHost.GPUS + 2, 2 * SimulatedHost.GPUS));
        serving = world.chance(0.4);
        serviceQueue = world.oneOf(List.of("default", CAPPED, GUARANTEED));
        hasTraffic = serving && world.chance(0.4);
        shareOfSmallJobs = world.oneOf(List.of(0.0, 0.3, 0.8));
        evicting = world.chance(0.5);
    }

    void start() {
        checker.capped(CAPPED, cap);
        Duration soon = Duration.ofSeconds(world.oneOf(List.of(0, 30)));
        admission.order(new PoolRules(
                DEFAULT_POOL,
                1,
                false,
                0,
                List.of(
                        new PoolRules.Share(CAPPED, 0, cap, null, 1, Duration.ZERO, true),
                        new PoolRules.Share(GUARANTEED, SimulatedHost.GPUS, null, null, 2, soon, world.chance(0.5))),
                world.chance(0.7)));
        if (serving) {
            defineService();
        }
    }

    boolean hasUntouchedService() {
        return serving && !checker.areReplicaStopsAllowed();
    }

    Instant latestSubmission() {
        return latestSubmission;
    }

    void oneSecond() {
        if (world.chance(0.2 + shareOfSmallJobs / 5)) {
            submit();
        }
        if (!jobs.isEmpty() && world.chance(0.04)) {
            admission.cancel(world.oneOf(jobs));
        }
        if (!jobs.isEmpty() && world.chance(0.4)) {
            update(world.oneOf(jobs.subList(Math.max(0, jobs.size() - 4), jobs.size())));
        }
        if (world.chance(0.03)) {
            drainResumeOrDelete(world.oneOf(hosts));
        }
        if (serving && world.chance(0.02)) {
            checker.allowReplicaStops();
            defineService();
        }
        if (hasTraffic && bus.isUp()) {
            checker.allowReplicaStops();
            Duration span = Duration.ofSeconds(1);
            long requests = world.now() / (20 * SECOND) % 2 == 0 ? world.between(0, 8) : world.between(15, 40);
            bus.append(new TrafficCounted(
                    DEFAULT_POOL, SERVICE, "balancer", clock.instant().minus(span), span, requests, 1, null, Map.of()));
        }
    }

    /** Resumes the drained hosts and deletes the service, since either could keep a job waiting for ever. */
    void windDown() {
        List<Message> orders = new ArrayList<>();
        hosts.forEach(host -> orders.add(HostOrder.of(DEFAULT_POOL, host.name(), HostOrder.Action.RESUME)));
        if (serviceRevision > 0) {
            orders.add(new ServiceDeleted(DEFAULT_POOL, SERVICE, ++serviceRevision));
        }
        checker.allowReplicaStops();
        orders.forEach(this::sendUntilStored);
        world.after(TIME_TO_NOTICE, this::giveUpWhatIsGone);
    }

    /** Does what Weft leaves to people: deletes the hosts that are gone, and cancels the jobs whose checkpoint is. */
    private void giveUpWhatIsGone() {
        // The allocator ignores the deletion of a host that it hears.
        hosts.forEach(host -> sendUntilStored(HostOrder.of(DEFAULT_POOL, host.name(), HostOrder.Action.DELETE)));
        List<String> gone = hosts.stream()
                .filter(host -> !host.isUp())
                .map(SimulatedHost::name)
                .toList();
        jobs.stream().filter(job -> checker.mayBeUnableToResume(job, gone)).forEach(admission::cancel);
        world.after(TIME_TO_NOTICE, this::giveUpWhatIsGone);
    }

    private void sendUntilStored(Message order) {
        if (!admission.order(order)) {
            world.after(SECOND, () -> sendUntilStored(order));
        }
    }

    /** Returns the job's id. */
    String submit(String user, Map<String, Object> fields) {
        Map<String, Object> job = new HashMap<>(fields);
        job.put("command", List.of("train"));
        String id = "job-" + jobs.size();
        jobs.add(id);
        latestSubmission = Collections.max(List.of(latestSubmission, clock.instant()));
        admission.submit(new JobSubmitted(
                DEFAULT_POOL,
                id,
                user,
                null,
                clock.instant(),
                JobRequest.read(Json.MAPPER.valueToTree(job), Names.DEFAULT_QUEUE)
                        .spec()));
        return id;
    }

    private void submit() {
        String id = submit(world.oneOf(List.of("user", "user", "other")), job());
        if (world.chance(0.1)) {
            world.after(world.latency(), () -> admission.cancel(id));
        }
        if (world.chance(0.1)) {
            world.after(world.latency(), () -> update(id));
        }
        if (world.chance(0.5)) {
            double gpuHours = world.between(1, 100) / 1000.0;
            var estimate = new Estimate(gpuHours, 2 * gpuHours, Estimate.Basis.NAME_HISTORY);
            world.after(world.seconds(0, 1), () -> bus.append(new JobEstimated(DEFAULT_POOL, id, estimate, null, 0L)));
        }
    }

    private void update(String id) {
        if (world.chance(0.75)) {
            Duration limit = world.chance(0.15) ? null : Duration.ofSeconds(world.between(3, 40));
            admission.requestTimeLimit(id, limit, world.chance(0.2));
        } else {
            Instant finishBy = world.chance(0.3) ? null : clock.instant().plusMillis(world.seconds(5, 300));
            admission.update(id, (int) world.between(1, 10), finishBy);
        }
    }

    private Map<String, Object> job() {
        String queue = world.oneOf(List.of("default", CAPPED, GUARANTEED));
        if (queue.equals(GUARANTEED) && !serviceQueue.equals(GUARANTEED)) {
            checker.allowReplicaStops();
        }
        int widest = queue.equals(CAPPED) && cap < 2 * SimulatedHost.GPUS ? SimulatedHost.GPUS : 2 * SimulatedHost.GPUS;
        Map<String, Object> job = new HashMap<>();
        job.put("queue", queue);
        if (world.chance(shareOfSmallJobs)) {
            job.putAll(world.oneOf(PARTS_OF_A_HOST));
        } else {
            job.put("gpus", world.oneOf(List.of(1, 2, 3, SimulatedHost.GPUS, widest, Map.of("min", 1, "max", widest))));
        }
        job.put("priority", world.between(1, 10));
        job.put("retries", world.between(0, 2));
        if (world.chance(0.45)) {
            job.put("class", "spot");
            job.put("checkpoint", Map.of("mode", world.oneOf(List.of("cooperative", "none"))));
        }
        if (world.chance(0.25)) {
            job.put("timeLimit", "PT15S");
        }
        if (world.chance(0.25)) {
            // From a deadline that will be missed to one that lets the job yield for the whole run.
            job.put(
                    "finishBy",
                    world.trueTime()
                            .plusSeconds(world.oneOf(List.of(5, 60, 600, 86_400)))
                            .toString());
        }
        return job;
    }

    private void drainResumeOrDelete(SimulatedHost host) {
        if (!host.isConnected()) {
            admission.order(HostOrder.of(DEFAULT_POOL, host.name(), HostOrder.Action.DELETE));
        } else if (world.chance(0.7)) {
            boolean evict = evicting && world.chance(0.5);
            if (evict) {
                checker.allowEvictions(host.name());
            }
            checker.allowReplicaStops();
            admission.order(new HostOrder(
                    DEFAULT_POOL,
                    host.name(),
                    HostOrder.Action.DRAIN,
                    world.chance(0.5) ? null : clock.instant().plusMillis(world.seconds(1, 40)),
                    null,
                    evict));
        } else {
            admission.order(HostOrder.of(DEFAULT_POOL, host.name(), HostOrder.Action.RESUME));
        }
    }

    private void defineService() {
        Map<String, Object> spec = new HashMap<>(Map.of(
                "command",
                List.of("serve", "model-" + world.between(1, 2)),
                "queue",
                serviceQueue,
                "minReplicas",
                world.between(1, 2),
                "maxReplicas",
                3,
                "requestsPerSecondPerReplica",
                10,
                "drainTimeout",
                "PT10S"));
        if (world.chance(shareOfSmallJobs)) {
            spec.put("gpuFraction", world.oneOf(List.of(0.25, 0.5)));
        }
        admission.order(new ServiceDefined(
                DEFAULT_POOL,
                SERVICE,
                ++serviceRevision,
                "user",
                null,
                ServiceRequest.read(Json.MAPPER.valueToTree(spec), Names.DEFAULT_QUEUE)
                        .spec()));
    }
}
