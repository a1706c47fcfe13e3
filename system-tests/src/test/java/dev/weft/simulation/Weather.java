package dev.weft.simulation;

import java.util.List;

/** Brings the faults that need no occasion: outages, stalls, and harm to hosts and clocks. */
final class Weather {
    /** With fewer, a wide job could never run beside a queue's guarantee. */
    static final int LEAST_HOSTS = 3;

    private final World world;
    private final Bus bus;
    private final Gateway gateway;
    private final Excuses excuses;
    private final List<Database> databases;
    private final List<Host> hosts;
    private final List<World.WallClock> clocks;
    private int hostsLeft;
    private long jumped;

    Weather(
            World world,
            Bus bus,
            Gateway gateway,
            Excuses excuses,
            List<Database> databases,
            List<Host> hosts,
            List<World.WallClock> clocks) {
        this.world = world;
        this.bus = bus;
        this.gateway = gateway;
        this.excuses = excuses;
        this.databases = databases;
        this.hosts = hosts;
        this.clocks = clocks;
        hostsLeft = hosts.size();
    }

    /** How far the clocks have jumped in all. A clock that is set back lengthens a back-off by as much. */
    long jumped() {
        return jumped;
    }

    void oneSecond() {
        Bus.Log log = world.oneOf(bus.logs());
        if (world.strikes(Fault.STALLED_TOPIC, log.name())) {
            log.stall(world.seconds(1, 20));
        }
        if (world.strikes(Fault.BUS_OUTAGE, "the bus")) {
            stopBus(world.seconds(1, 35));
        }
        if (world.strikes(Fault.GATEWAY_OUTAGE, "the gateway")) {
            long time = world.seconds(1, 60);
            gateway.goDown(time);
            hosts.stream().filter(Host::isJoined).forEach(host -> excuses.wayDown(host.name(), time));
        }
        if (world.strikes(Fault.ALL_HOSTS_CUT_OFF, "the network")) {
            long time = world.seconds(1, 60);
            excuses.allCutOff(time);
            hosts.forEach(host -> host.cutOff(time));
        }
        Database database = world.oneOf(databases);
        if (world.strikes(Fault.DATABASE_OUTAGE, database.service())) {
            database.goDown(world.seconds(1, 15));
        }
        if (world.strikes(Fault.CLOCK_JUMP, "a clock")) {
            int clock = (int) world.between(0, clocks.size() - 1);
            long by = world.seconds(-1, 1) * world.oneOf(List.of(1, 5, 20, 20, 300));
            world.note(() -> "clock " + clock + " jumps by " + by + " ms");
            clocks.get(clock).jump(by);
            jumped += Math.abs(by);
        }
        Host host = world.oneOf(hosts);
        if (host.isUp()) {
            harm(host);
        }
    }

    void stopBus(long time) {
        bus.goDown(time);
        hosts.forEach(host -> excuses.wayDown(host.name(), time));
    }

    private void harm(Host host) {
        if (world.strikes(Fault.NETWORK_SPLIT, host.name())) {
            host.cutOff(world.seconds(1, 45));
        } else if (world.strikes(Fault.POWER_CUT, host.name())) {
            host.losePower();
            host.restartAfter(world.seconds(1, 40));
        } else if (world.strikes(Fault.LOST_DISK, host.name())) {
            host.losePower();
            host.install();
            host.restartAfter(world.seconds(0, 20));
        } else if (world.strikes(Fault.READ_ONLY_DISK, host.name())) {
            host.disk().refuseWrites(world.seconds(1, 40));
        } else if (hostsLeft > LEAST_HOSTS && world.strikes(Fault.LOST_HOST, host.name())) {
            host.losePower();
            hostsLeft--;
        }
    }
}
