package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/**
 * A gateway could pass on the reports of a pool's joined hosts now. It takes the same way as those reports, so where it
 * arrives and they do not, the silence is the hosts' own.
 *
 * @param gateway as in {@link HostReport#gateway}
 */
public record GatewayHeartbeat(String pool, String gateway) implements Message {
    public static final Duration EVERY = Duration.ofSeconds(1);

    public GatewayHeartbeat {
        requireNonNull(pool, "pool");
        requireNonNull(gateway, "gateway");
    }

    @Override
    public Topic topic() {
        return Topic.TELEMETRY;
    }

    @Override
    public String key() {
        return pool;
    }
}
