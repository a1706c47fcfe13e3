package dev.weft.platform;

import org.springframework.boot.health.contributor.Health;

/** The one form in which a part says that it is not healthy. */
public final class Unhealthy {
    private Unhealthy() {}

    /** Anyone may read the reason, so it names no path, address, user or job. */
    public static Health because(String reason) {
        return Health.down().withDetail("reason", reason).build();
    }
}
