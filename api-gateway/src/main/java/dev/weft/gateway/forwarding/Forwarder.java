package dev.weft.gateway.forwarding;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.FailoverUrls;
import dev.weft.platform.web.FairLimit;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.impl.routing.DefaultRoutePlanner;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.stereotype.Component;

/** Forwards requests to the inner services, within each user's share of the gateway's threads. */
@Component
public class Forwarder implements AutoCloseable {
    /** Other than streams. Each keeps a thread here and in an inner service, for as long as its caller is slow. */
    private static final int MAX_REQUESTS = 1000;

    private static final int CONNECT_TIMEOUT_SECONDS = 2;

    /** Shorter than a service's restart, so that no request is sent on a connection to a process that has gone. */
    private static final TimeValue MAX_IDLE = TimeValue.ofSeconds(1);

    /** Left alone, the kernel grows it to many megabytes for each reader that has paused, out of memory that all sockets share. */
    private static final int RECEIVE_BUFFER_BYTES = 256 * 1024;

    private final Map<Upstream, FailoverUrls> urls = new EnumMap<>(Upstream.class);
    private final ScheduledExecutorService watchdog =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("weft-streams-"));
    private final FairLimit requests = new FairLimit(MAX_REQUESTS);
    private final FairLimit streams;
    private final FileToken token;
    private final Duration replyTimeout;
    private final CloseableHttpClient http;

    Forwarder(GatewaySettings settings, InnerTokens tokens) {
        Stream.of(Upstream.values()).forEach(upstream -> urls.put(upstream, upstream.urls(settings)));
        streams = new FairLimit(settings.maxLogStreams());
        token = tokens.services();
        replyTimeout = settings.replyTimeout();
        http = plainClient(MAX_REQUESTS + settings.maxLogStreams());
    }

    /** It sends a request once, as it is and to its own address only: no retry, redirect, proxy, cookie or compression. */
    private static CloseableHttpClient plainClient(int connections) {
        return HttpClients.custom()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .setMaxConnTotal(connections)
                        .setMaxConnPerRoute(connections)
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(CONNECT_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                                .build())
                        .setDefaultSocketConfig(SocketConfig.custom()
                                .setSoKeepAlive(true)
                                .setRcvBufSize(RECEIVE_BUFFER_BYTES)
                                .build())
                        .build())
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setAuthenticationEnabled(false)
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .setRoutePlanner(new DefaultRoutePlanner(null))
                .setKeepAliveStrategy((reply, context) -> MAX_IDLE)
                .evictIdleConnections(MAX_IDLE)
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableCookieManagement()
                .disableContentCompression()
                .build();
    }

    public void forward(Upstream upstream, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FairLimit.Slot slot = requests.take(TokenCheck.caller(request), Names.RATE_LIMITED, "requests");
        try (slot) {
            call(upstream, request, response, replyTimeout, null);
        }
    }

    /** Streams may last for hours, so they have a limit of their own, which leaves threads for the other routes. */
    void stream(Upstream upstream, boolean endless, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FairLimit.Slot slot =
                streams.take(TokenCheck.caller(request), LogProtocol.TOO_MANY_FOLLOWERS, "logs and streams of events");
        try (slot) {
            call(upstream, request, response, endless ? Duration.ZERO : replyTimeout, watchdog);
        }
    }

    private void call(
            Upstream upstream,
            HttpServletRequest request,
            HttpServletResponse response,
            Duration maxSilence,
            @Nullable ScheduledExecutorService watcher)
            throws IOException {
        FailoverUrls copies = requireNonNull(urls.get(upstream));
        URI url = copies.current();
        InnerRequest inner = InnerRequest.of(request, url, token);
        try (var call = new ForwardedCall(http, upstream, request, response, maxSilence)) {
            if (watcher != null) {
                call.watchCallerWith(watcher);
            }
            call.run(inner);
        } catch (ApiException unanswered) {
            copies.failed(url);
            throw unanswered;
        }
    }

    @Override
    public void close() throws IOException {
        watchdog.shutdownNow();
        http.close();
    }
}
