package dev.weft.platform;

import org.springframework.boot.health.contributor.Health;

/** Builds the health status of a component that is down, in the same form for all. */
public final class Unhealthy {
    private Unhealthy() {}

    /** Anyone may read the reason, so it names no path, address, user or job. */
    public static Health because(String reason) {
        return Health.down().withDetail("reason", reason).build();
    }
}
