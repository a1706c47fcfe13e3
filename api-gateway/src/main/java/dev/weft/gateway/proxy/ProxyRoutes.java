package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.FairLimit;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.apache.hc.core5.pool.PoolEntry;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

/** The inference proxy: counts a request, finds it a replica, and carries it there. */
@RestController
class ProxyRoutes {
    private static final String ROUTE = "/v1/services/{name}/proxy/**";

    /**
     * How long an unreachable replica is skipped. Trying a refused connection again costs little; trying a silent host
     * costs seconds.
     */
    private static final Duration AFTER_REFUSAL = Duration.ofMillis(500);

    private static final Duration AFTER_SILENCE = Duration.ofSeconds(10);

    /**
     * One load balancer's token may forward nearly all of the traffic, so a user may take up to nine tenths of the open
     * requests.
     */
    private static final int HELD_PER_FREE = 9;

    private final ServiceDirectory directory;
    private final ReplicaConnections connections;
    private final ProxySettings settings;
    private final FairLimit slots;

    ProxyRoutes(ServiceDirectory directory, ReplicaConnections connections, ProxySettings settings) {
        this.directory = directory;
        this.connections = connections;
        this.settings = settings;
        slots = new FairLimit(settings.maxRequests(), HELD_PER_FREE);
    }

    @RequestMapping(ROUTE)
    void proxy(@PathVariable("name") String name, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        var exchange = new ProxiedRequest(request, response);
        Optional<FairLimit.Slot> slot = slots.take(TokenCheck.caller(request));
        try {
            count(name, exchange, slot.isPresent());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw unavailable("unavailable", "the gateway is stopping");
        } finally {
            slot.ifPresent(FairLimit.Slot::close);
        }
    }

    /** Spring answers OPTIONS itself, unless a mapping names it. */
    @RequestMapping(path = ROUTE, method = RequestMethod.OPTIONS)
    void options(@PathVariable("name") String name, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        proxy(name, request, response);
    }

    /** A request that is turned away counts too: it is demand, and it wakes a service that has no replica. */
    private void count(String name, ProxiedRequest exchange, boolean hasSlot) throws IOException, InterruptedException {
        Balancer service = directory.find(name);
        service.begin();
        try {
            if (!hasSlot) {
                throw unavailable(
                        "unavailable",
                        "this user has no room left within the gateway's limit of " + settings.maxRequests()
                                + " proxied requests");
            }
            route(name, service, exchange);
        } finally {
            service.end();
        }
    }

    private void route(String name, Balancer service, ProxiedRequest exchange)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + settings.replicaWait().toNanos();
        boolean forwarded = false;
        while (!forwarded) {
            Endpoint replica = service.acquire(deadline)
                    .orElseThrow(
                            () -> unavailable("no_ready_replica", "the service " + name + " has no ready replica"));
            try {
                forwarded = tryReplica(service, replica, exchange);
            } finally {
                service.release(replica);
            }
        }
    }

    /** Returns false only if nothing was sent, so no request is ever acted on twice. */
    private boolean tryReplica(Balancer service, Endpoint replica, ProxiedRequest exchange)
            throws IOException, InterruptedException {
        PoolEntry<InetSocketAddress, ReplicaConnection> leased;
        try {
            leased = connections.lease(replica);
        } catch (IOException unreachable) {
            service.skip(replica, unreachable instanceof ConnectException ? AFTER_REFUSAL : AFTER_SILENCE);
            return false;
        }
        boolean reusable = false;
        try {
            reusable = exchange.forward(replica, leased.getConnection());
            return true;
        } finally {
            connections.release(leased, reusable);
        }
    }

    private static ApiException unavailable(String code, String cause) {
        return new ApiException(HttpStatus.SERVICE_UNAVAILABLE, code, cause + "; try again");
    }
}
