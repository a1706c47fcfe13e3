package dev.weft.simulation;

import dev.weft.allocator.leader.Leader;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.leader.UnwatchedLeaders;
import dev.weft.contracts.bus.Topic;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.inbox.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** One pool's admission, allocator and executors on one thread. The seed decides the workload, the faults and all order. */
final class Simulation {
    /** A host is lost sooner than by default, so that it happens within a run. */
    private static final SilenceLimits SILENCE_LIMITS = new SilenceLimits(Duration.ofSeconds(10), Duration.ofSeconds(25));

    static final String SHARED_STORAGE = "shared";

    private static final int SECONDS_OF_FAULTS = 50;

    /** A service stays until every outage is over, to show what the hosts' return does to its replicas. */
    private static final long OUTLASTS_OUTAGES = 70 * World.SECOND;

    /** Far more than all of a run's jobs and back-offs take one after another. */
    private static final long TIME_TO_FINISH = Duration.ofHours(1).toMillis();

    private final World world;
    private final Referee referee;
    private final Admission admission;
    private final Users users;
    private final Weather weather;
    private final Backups backups;
    private final List<ConsumerGroup> groups;

    /** {@code trace} may be null. */
    Simulation(long seed, Consumer<String> trace) {
        world = new World(seed, trace);
        var bus = new Bus(world);
        var gateway = new Gateway(world, bus);
        referee = new Referee(world, new Excuses(world, SILENCE_LIMITS));
        var ofAdmission = new Database(world, bus, "admission");
        var ofAllocator = new Database(world, bus, "allocator");
        var tables = new PoolTables(world, messages -> {
            referee.decided(messages);
            ofAllocator.send(messages);
        });
        List<World.WallClock> clocks = new ArrayList<>(List.of(world.new WallClock(), world.new WallClock()));
        admission = new Admission(ofAdmission, referee);
        groups = List.of(
                new ConsumerGroup(world, bus, ofAdmission, admission.subscription()),
                new ConsumerGroup(world, bus, ofAllocator, allocator(tables, clocks.get(0))));
        List<Host> hosts = hosts(bus, gateway);
        hosts.forEach(host -> clocks.add(host.clock()));
        users = new Users(world, bus, admission, referee, hosts, clocks.get(1));
        weather = new Weather(world, bus, gateway, referee.excuses(), List.of(ofAdmission, ofAllocator), hosts, clocks);
        List<Backups.Part> stack =
                List.of(bus, ofAdmission, ofAllocator, tables, admission, groups.get(0), groups.get(1), referee);
        backups = new Backups(world, referee, tables, hosts, clocks.get(1), stack);
    }

    /** None, some or all of them are joined, and likewise share their checkpoint folder. */
    private List<Host> hosts(Bus bus, Gateway gateway) {
        var shared = new Storage(SHARED_STORAGE);
        double joined = world.oneOf(List.of(0.0, 0.5, 1.0));
        double sharing = world.oneOf(List.of(0.0, 0.5, 1.0));
        if (joined > 0) {
            gateway.beat();
        }
        return LongStream.range(0, Weather.LEAST_HOSTS + world.between(0, 1))
                .mapToObj(number -> new Host(
                        world,
                        bus,
                        world.chance(joined) ? gateway : null,
                        referee,
                        "h" + number,
                        world.chance(sharing) ? shared : null))
                .toList();
    }

    private Subscription allocator(PoolTables tables, World.WallClock clock) {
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

    /** Throws {@link Promise.Broken} at the first event that breaks one. */
    Simulation run() {
        try (var unused = new LoggedErrors()) {
            users.arrive();
            world.pass(World.SECOND);
            world.startFaults();
            for (int second = 0; second < SECONDS_OF_FAULTS; second++) {
                users.oneSecond();
                weather.oneSecond();
                backups.oneSecond(users, weather);
                world.pass(World.SECOND);
            }
            world.stopFaults();
            world.pass(users.hasUntouchedService() ? OUTLASTS_OUTAGES : 0);
            users.leave();
            finish();
            return this;
        } catch (RuntimeException failure) {
            throw new Promise.Broken(Promise.NOTHING_THROWS, failure.toString(), failure);
        }
    }

    private void finish() {
        long deadline = world.now() + TIME_TO_FINISH + weather.jumped();
        while (!isOver()) {
            Promise.EVERY_JOB_ENDS.require(world.now() < deadline, () -> "still waiting for " + unfinished());
            world.pass(world.seconds(1, 3));
        }
        admission.jobs().forEach(referee::review);
        referee.audit(admission.ledger(), true);
    }

    /** The cheaper questions come first. */
    private boolean isOver() {
        return referee.unfinished().isEmpty()
                && groups.stream().allMatch(ConsumerGroup::isDone)
                && admission.haveAllEnded();
    }

    private List<Object> unfinished() {
        List<Object> unfinished = new ArrayList<>(referee.unfinished());
        admission.jobs().stream().filter(job -> !job.state().hasEnded()).forEach(unfinished::add);
        return unfinished;
    }

    Set<Fault> faults() {
        return world.struck();
    }

    List<String> sights() {
        return referee.sights();
    }

    List<JobView> jobs() {
        return admission.jobs();
    }

    List<Truth> attempts() {
        return List.copyOf(referee.attempts());
    }
}
