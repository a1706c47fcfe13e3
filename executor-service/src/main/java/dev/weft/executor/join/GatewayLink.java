package dev.weft.executor.join;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.HostProtocol.Query;
import dev.weft.contracts.bus.Message;
import dev.weft.executor.bus.ControlPlaneLink;
import dev.weft.executor.bus.MessageSender;
import dev.weft.executor.hosts.ManagedHost;
import dev.weft.executor.hosts.ManagedHosts;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import java.io.IOException;
import java.io.PushbackInputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/**
 * Links a joined host to the control plane through the gateway. A failed call is retried for ever, and running work is
 * not affected.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBooleanProperty("weft.join.enabled")
@EnableConfigurationProperties(JoinSettings.class)
class GatewayLink implements ControlPlaneLink {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayLink.class);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);

    /** The gateway has given the query up long before this. */
    private static final Duration LOCAL_TIMEOUT = Duration.ofSeconds(30);

    private final ExecutorService threads = Executors.newCachedThreadPool(new CustomizableThreadFactory("weft-link-"));
    private final RestClient local;
    private final HostApi gateway;
    private final ApplicationEventPublisher events;
    private @Nullable GatewayContact contact;

    private interface Exchange {
        void run() throws IOException, InterruptedException;
    }

    GatewayLink(JoinSettings settings, InnerTokens tokens, ApplicationEventPublisher events) {
        this.local = InnerClient.create(tokens.hosts(), LOCAL_TIMEOUT);
        this.gateway = settings.gateway();
        this.events = events;
    }

    @Override
    public MessageSender sender() {
        return this::send;
    }

    @Override
    public void open(ManagedHosts hosts, URI url) {
        for (ManagedHost host : hosts.all()) {
            var sets = new AssignmentSetPoller(gateway, host);
            threads.execute(() -> repeat(sets::poll));
        }
        threads.execute(() -> repeat(() -> takeQueries(url)));
    }

    @Override
    public void disconnect() {
        threads.shutdownNow();
    }

    private CompletableFuture<?> send(Message report) {
        try {
            gateway.report(report);
            announce(new GatewayContact(null));
            return CompletableFuture.completedFuture(null);
        } catch (IOException failure) {
            announce(new GatewayContact(GatewayClient.describe(failure)));
            return CompletableFuture.failedFuture(failure);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return CompletableFuture.failedFuture(stopping);
        }
    }

    private synchronized void announce(GatewayContact now) {
        if (!now.equals(contact)) {
            contact = now;
            events.publishEvent(now);
        }
    }

    private void takeQueries(URI url) throws IOException, InterruptedException {
        for (Query query : gateway.queries().orElse(new Query[0])) {
            threads.execute(() -> tryOnce(() -> answer(query, url)));
        }
    }

    private void answer(Query query, URI url) throws IOException, InterruptedException {
        if (!query.target().startsWith(HostProtocol.QUERY_ROOT)) {
            return;
        }
        ClientHttpResponse reply;
        try {
            reply = local.method(HttpMethod.valueOf(query.method()))
                    .uri(url.resolve(query.target()))
                    .contentType(MediaType.APPLICATION_JSON)
                    .body(query.body().getBytes(UTF_8))
                    .exchangeForRequiredValue((sent, received) -> received, false);
        } catch (RestClientException down) {
            throw new IOException(down.getMessage(), down);
        }
        Map<String, String> headers = reply.getHeaders().headerSet().stream()
                .filter(header -> header.getKey().toLowerCase(Locale.ROOT).startsWith(HostProtocol.ANSWER_HEADERS))
                .collect(Collectors.toMap(
                        Map.Entry::getKey, header -> header.getValue().get(0)));
        try (var body = new PushbackInputStream(reply.getBody())) {
            gateway.answer(query.id(), reply.getStatusCode().value(), headers, contentOf(body));
        }
    }

    /** JDK 17's client fails now and then on a streamed body that turns out to be empty, so such a one gets a length. */
    private static Resource contentOf(PushbackInputStream body) throws IOException {
        int first = body.read();
        if (first < 0) {
            return new ByteArrayResource(new byte[0]);
        }
        body.unread(first);
        return new InputStreamResource(body);
    }

    private void repeat(Exchange exchange) {
        while (!threads.isShutdown()) {
            if (!tryOnce(exchange)) {
                LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
            }
        }
    }

    private static boolean tryOnce(Exchange exchange) {
        try {
            exchange.run();
            return true;
        } catch (IOException outage) {
            // Only debug: reports fail in the same outage, and HostReporter warns about that once.
            LOG.debug("A call to the gateway failed", outage);
        } catch (RuntimeException failure) {
            LOG.warn("A call to the gateway failed", failure);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        return false;
    }
}
