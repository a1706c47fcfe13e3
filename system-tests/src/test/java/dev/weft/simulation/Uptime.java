package dev.weft.simulation;

/** A clock that stands still while something is down. */
final class Uptime {
    private final SimulatedWorld world;
    private long downUntil;
    private long downtime;

    Uptime(SimulatedWorld world) {
        this.world = world;
    }

    /** Outages may overlap. */
    void stopFor(long time) {
        long until = Math.max(downUntil, world.now() + time);
        downtime += until - Math.max(downUntil, world.now());
        downUntil = until;
    }

    boolean isUp() {
        return world.now() >= downUntil;
    }

    long read() {
        return Math.max(world.now(), downUntil) - downtime;
    }
}
