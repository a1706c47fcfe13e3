package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/**
 * Says that a gateway is able to pass on the reports of a pool's joined hosts. It travels on the same topic as those
 * reports, so if it arrives and they do not, the fault is the hosts' own.
 *
 * @param gateway as in {@link HostReport#gateway}
 */
public record GatewayHeartbeat(String pool, String gateway) implements PoolMessage.Observation {
    public static final Duration EVERY = Duration.ofSeconds(1);

    public GatewayHeartbeat {
        requireNonNull(pool, "pool");
        requireNonNull(gateway, "gateway");
    }
}
