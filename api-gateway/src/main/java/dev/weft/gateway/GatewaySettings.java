package dev.weft.gateway;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The {@code weft.gateway} settings. Their defaults are in {@code weft-gateway.yml}.
 *
 * @param replyTimeout how long an inner service may stay silent, except in a followed log
 * @param maxLogStreams how many logs and streams of events all users may have open; each holds a thread
 * @param requestsPerSecond of one token
 * @param refusalsPerSecond wrong tokens from one address, and audited actions of a token that is no admin's
 */
@ConfigurationProperties("weft.gateway")
public record GatewaySettings(
        @Nullable String adminTokenFile,

        URI admissionUrl,
        List<URI> allocatorUrl,
        URI forecastUrl,
        Duration replyTimeout,
        int maxLogStreams,
        int requestsPerSecond,
        int refusalsPerSecond) {}
