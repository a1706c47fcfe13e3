package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.allocator.leader.Leader;
import dev.weft.allocator.leader.UnwatchedLeaders;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.inbox.Subscription;
import dev.weft.simulation.SimulatedHost.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * One pool's admission, allocator and executors on one thread. The seed decides the workload, the faults and all order.
 */
final class Simulation {
    /** A host is lost sooner than by default, so that it happens within a run. */
    private static final SilenceLimits SILENCE_LIMITS =
            new SilenceLimits(Duration.ofSeconds(10), Duration.ofSeconds(25));

    static final String SHARED_STORAGE = "shared";

    private static final int SECONDS_OF_FAULTS = 50;

    /** A service stays until every outage is over, to show what the hosts' return does to its replicas. */
    private static final long LONGER_THAN_ANY_OUTAGE = 70 * SECOND;

    /** Far more than all of a run's jobs and back-offs take one after another. */
    private static final long TIME_TO_FINISH = Duration.ofHours(1).toMillis();

    private final SimulatedWorld world;
    private final InvariantChecker checker;
    private final SimulatedAdmission admission;
    private final SimulatedUsers users;
    private final FaultInjector faultInjector;
    private final BackupAndRestore backups;
    private final List<SimulatedConsumerGroup> groups;

    /** {@code trace} may be null. */
    Simulation(long seed, Consumer<String> trace) {
        world = new SimulatedWorld(seed, trace);
        var bus = new SimulatedKafka(world);
        var gateway = new SimulatedGateway(world, bus);
        checker = new InvariantChecker(world, new WriteOffRules(world, SILENCE_LIMITS));
        var ofAdmission = new SimulatedDatabase(world, bus, "admission");
        var ofAllocator = new SimulatedDatabase(world, bus, "allocator");
        var tables = new SimulatedPoolStore(world, messages -> {
            checker.decided(messages);
            ofAllocator.send(messages);
        });
        List<SimulatedWorld.WallClock> clocks = new ArrayList<>(List.of(world.new WallClock(), world.new WallClock()));
        admission = new SimulatedAdmission(ofAdmission, checker);
        groups = List.of(
                new SimulatedConsumerGroup(world, bus, ofAdmission, admission.subscription()),
                new SimulatedConsumerGroup(world, bus, ofAllocator, allocator(tables, clocks.get(0))));
        List<SimulatedHost> hosts = hosts(bus, gateway);
        hosts.forEach(host -> clocks.add(host.clock()));
        users = new SimulatedUsers(world, bus, admission, checker, hosts, clocks.get(1));
        faultInjector = new FaultInjector(
                world, bus, gateway, checker.writeOffs(), List.of(ofAdmission, ofAllocator), hosts, clocks);
        List<BackupAndRestore.Restorable> stack =
                List.of(bus, ofAdmission, ofAllocator, tables, admission, groups.get(0), groups.get(1), checker);
        backups = new BackupAndRestore(world, checker, tables, hosts, clocks.get(1), stack);
    }

    /** None, some or all of them are joined, and likewise share their checkpoint folder. */
    private List<SimulatedHost> hosts(SimulatedKafka bus, SimulatedGateway gateway) {
        var shared = new SimulatedStorage(SHARED_STORAGE);
        double joined = world.oneOf(List.of(0.0, 0.5, 1.0));
        double sharing = world.oneOf(List.of(0.0, 0.5, 1.0));
        if (joined > 0) {
            gateway.sendHeartbeat();
        }
        List<Kind> kinds = new ArrayList<>(
                Collections.nCopies(FaultInjector.MIN_HOSTS + (int) world.between(0, 1), Kind.WITH_GPUS));
        if (world.chance(0.15)) {
            kinds.set(0, Kind.OLD_EXECUTOR);
        }
        if (world.chance(0.3)) {
            kinds.add((int) world.between(0, kinds.size()), Kind.WITHOUT_GPUS);
        }
        return IntStream.range(0, kinds.size())
                .mapToObj(number -> new SimulatedHost(
                        world,
                        bus,
                        world.chance(joined) ? gateway : null,
                        checker,
                        "h" + number,
                        world.chance(sharing) ? shared : null,
                        kinds.get(number)))
                .toList();
    }

    private Subscription allocator(SimulatedPoolStore tables, SimulatedWorld.WallClock clock) {
        return new Subscription(
                List.of(Topic.SUBMISSIONS, Topic.TELEMETRY, Topic.FORECASTS),
                lease -> Leader.start(
                        lease,
                        tables,
                        new UnwatchedLeaders(),
                        SILENCE_LIMITS,
                        clock,
                        () -> TimeUnit.MILLISECONDS.toNanos(world.now())));
    }

    /** Throws {@link Invariant.Broken} at the first event that breaks one. */
    Simulation run() {
        try (var unused = new LoggedErrors()) {
            users.start();
            world.pass(SECOND);
            world.startFaults();
            for (int second = 0; second < SECONDS_OF_FAULTS; second++) {
                users.oneSecond();
                faultInjector.oneSecond();
                backups.oneSecond(users, faultInjector);
                world.pass(SECOND);
            }
            world.stopFaults();
            world.pass(users.hasUntouchedService() ? LONGER_THAN_ANY_OUTAGE : 0);
            users.windDown();
            finish();
            if (world.chance(0.02)) {
                new SmallJobStream(world, users, admission).overtakesNoLargeJobForEver();
                finish();
            }
            return this;
        } catch (RuntimeException failure) {
            throw new Invariant.Broken(Invariant.NOTHING_THROWS, failure.toString(), failure);
        }
    }

    private void finish() {
        long deadline = world.now() + TIME_TO_FINISH + faultInjector.jumped();
        while (!isOver()) {
            Invariant.EVERY_JOB_ENDS.require(world.now() < deadline, () -> "still waiting for " + unfinished());
            world.pass(world.seconds(1, 3));
        }
        admission.jobs().forEach(checker::checkEndedJob);
        checker.checkLedger(admission.ledger(), true);
    }

    /** The cheaper checks come first. */
    private boolean isOver() {
        return checker.unfinished().isEmpty()
                && groups.stream().allMatch(SimulatedConsumerGroup::isDone)
                && admission.haveAllEnded();
    }

    private List<Object> unfinished() {
        List<Object> unfinished = new ArrayList<>(checker.unfinished());
        admission.jobs().stream().filter(job -> !job.state().hasEnded()).forEach(unfinished::add);
        return unfinished;
    }

    Set<Fault> faults() {
        return world.injected();
    }

    List<String> rareCases() {
        return checker.rareCases();
    }

    List<JobView> jobs() {
        return admission.jobs();
    }

    List<ActualAttempt> attempts() {
        return List.copyOf(checker.attempts());
    }
}
