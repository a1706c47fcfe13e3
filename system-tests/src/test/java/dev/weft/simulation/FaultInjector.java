package dev.weft.simulation;

import java.util.List;

/** Injects the faults that can happen at any time: outages, stalled topics, failures of hosts and jumps of clocks. */
final class FaultInjector {
    /** With fewer, a wide job could never run beside a queue's guarantee. */
    static final int MIN_HOSTS = 3;

    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final SimulatedGateway gateway;
    private final WriteOffRules writeOffs;
    private final List<SimulatedDatabase> databases;
    private final List<SimulatedHost> hosts;
    private final List<SimulatedWorld.WallClock> clocks;
    private int hostsLeft;
    private long jumped;

    FaultInjector(
            SimulatedWorld world,
            SimulatedKafka bus,
            SimulatedGateway gateway,
            WriteOffRules writeOffs,
            List<SimulatedDatabase> databases,
            List<SimulatedHost> hosts,
            List<SimulatedWorld.WallClock> clocks) {
        this.world = world;
        this.bus = bus;
        this.gateway = gateway;
        this.writeOffs = writeOffs;
        this.databases = databases;
        this.hosts = hosts;
        this.clocks = clocks;
        hostsLeft = (int) hosts.stream().filter(SimulatedHost::hasGpus).count();
    }

    /** How far the clocks have jumped in all. A clock that is set back lengthens a back-off by as much. */
    long jumped() {
        return jumped;
    }

    void oneSecond() {
        SimulatedKafka.Log log = world.oneOf(bus.logs());
        if (world.injects(Fault.STALLED_TOPIC, log.name())) {
            log.stall(world.seconds(1, 20));
        }
        if (world.injects(Fault.BUS_OUTAGE, "the bus")) {
            stopBus(world.seconds(1, 35));
        }
        if (world.injects(Fault.GATEWAY_OUTAGE, "the gateway")) {
            long time = world.seconds(1, 60);
            gateway.goDown(time);
            hosts.stream().filter(SimulatedHost::isJoined).forEach(host -> writeOffs.pathDown(host.name(), time));
        }
        if (world.injects(Fault.ALL_HOSTS_CUT_OFF, "the network")) {
            long time = world.seconds(1, 60);
            writeOffs.allCutOff(time);
            hosts.forEach(host -> host.cutOff(time));
        }
        SimulatedDatabase database = world.oneOf(databases);
        if (world.injects(Fault.DATABASE_OUTAGE, database.service())) {
            database.goDown(world.seconds(1, 15));
        }
        if (world.injects(Fault.CLOCK_JUMP, "a clock")) {
            int clock = (int) world.between(0, clocks.size() - 1);
            long by = world.seconds(-1, 1) * world.oneOf(List.of(1, 5, 20, 20, 300));
            world.trace(() -> "clock " + clock + " jumps by " + by + " ms");
            clocks.get(clock).jump(by);
            jumped += Math.abs(by);
        }
        SimulatedHost host = world.oneOf(hosts);
        if (host.isUp()) {
            injectHostFault(host);
        }
    }

    void stopBus(long time) {
        bus.goDown(time);
        hosts.forEach(host -> writeOffs.pathDown(host.name(), time));
    }

    private void injectHostFault(SimulatedHost host) {
        if (world.injects(Fault.NETWORK_SPLIT, host.name())) {
            host.cutOff(world.seconds(1, 45));
        } else if (world.injects(Fault.POWER_CUT, host.name())) {
            host.losePower();
            host.restartAfter(world.seconds(1, 40));
        } else if (world.injects(Fault.LOST_DISK, host.name())) {
            host.losePower();
            host.install();
            host.restartAfter(world.seconds(0, 20));
        } else if (world.injects(Fault.READ_ONLY_DISK, host.name())) {
            host.disk().refuseWrites(world.seconds(1, 40));
        } else if (hostsLeft > MIN_HOSTS && world.injects(Fault.LOST_HOST, host.name())) {
            host.losePower();
            hostsLeft--;
        }
    }
}
