package dev.weft.simulation;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.GatewayHeartbeat;

/** Stands in for the gateway, as joined hosts and the allocator see it. */
final class SimulatedGateway {
    static final String NAME = "gateway";

    private final SimulatedWorld world;
    private final SimulatedKafka bus;
    private final Uptime uptime;

    SimulatedGateway(SimulatedWorld world, SimulatedKafka bus) {
        this.world = world;
        this.bus = bus;
        uptime = new Uptime(world);
    }

    boolean isUp() {
        return uptime.isUp();
    }

    void goDown(long time) {
        uptime.stopFor(time);
    }

    void sendHeartbeat() {
        if (isUp() && bus.isUp()) {
            bus.append(new GatewayHeartbeat(Names.DEFAULT_POOL, NAME));
        }
        world.after(GatewayHeartbeat.EVERY.toMillis(), this::sendHeartbeat);
    }
}
