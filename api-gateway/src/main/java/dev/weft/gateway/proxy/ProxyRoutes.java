package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.gateway.relay.Connection;
import dev.weft.gateway.relay.Connections;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.FairLimit;
import io.swagger.v3.oas.annotations.Hidden;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

/** The inference proxy: counts a request, finds it a replica, and carries it there. */
@RestController
@Tag(name = "Services")
class ProxyRoutes {
    private static final String ROUTE = "/v1/services/{name}/proxy/**";

    /** How long a replica is passed over. A refusal costs a request little, and a host that is silent costs seconds. */
    private static final Duration AFTER_REFUSAL = Duration.ofMillis(500);

    private static final Duration AFTER_SILENCE = Duration.ofSeconds(10);

    /** One load balancer's token may carry nearly all of the traffic, so it need leave only a little room. */
    private static final int HELD_PER_FREE = 9;

    private final Directory directory;
    private final Connections connections;
    private final ProxySettings settings;
    private final FairLimit places;

    ProxyRoutes(Directory directory, Connections connections, ProxySettings settings) {
        this.directory = directory;
        this.connections = connections;
        this.settings = settings;
        places = new FairLimit(settings.maxRequests(), HELD_PER_FREE);
    }

    @RequestMapping(
            path = ROUTE,
            method = {RequestMethod.GET, RequestMethod.POST})
    @Operation(
            summary = "Call a service",
            description = "With any method. The rest of the path, the query and the body go to the least busy ready"
                    + " replica, and its reply streams back.")
    @ApiResponse(responseCode = "200", description = "The replica's own reply, whatever its status.")
    @ApiResponse(responseCode = "404", description = "no_such_service")
    @ApiResponse(responseCode = "502", description = "replica_failed: the request may have been acted on")
    void proxy(@PathVariable("name") String name, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        var exchange = new Exchange(request, response);
        Optional<FairLimit.Place> place = places.take(TokenCheck.caller(request));
        try {
            count(name, exchange, place.isPresent());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw unavailable("unavailable", "the gateway is stopping");
        } finally {
            place.ifPresent(FairLimit.Place::close);
        }
    }

    @Hidden
    @RequestMapping(ROUTE)
    void otherMethod(@PathVariable("name") String name, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        proxy(name, request, response);
    }

    /** Spring answers OPTIONS itself, unless a mapping names it. */
    @Hidden
    @RequestMapping(path = ROUTE, method = RequestMethod.OPTIONS)
    void options(@PathVariable("name") String name, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        proxy(name, request, response);
    }

    /** A request that is turned away counts too: it is demand, and it wakes a service that has no replica. */
    private void count(String name, Exchange exchange, boolean placed) throws IOException, InterruptedException {
        Balancer service = directory.find(name);
        service.begin();
        try {
            if (!placed) {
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

    private void route(String name, Balancer service, Exchange exchange) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + settings.replicaWait().toNanos();
        boolean carried = false;
        while (!carried) {
            Endpoint replica = service.acquire(deadline)
                    .orElseThrow(
                            () -> unavailable("no_ready_replica", "the service " + name + " has no ready replica"));
            try {
                carried = tryReplica(service, replica, exchange);
            } finally {
                service.release(replica);
            }
        }
    }

    /** Returns false only if nothing was sent, so no request is ever acted on twice. */
    private boolean tryReplica(Balancer service, Endpoint replica, Exchange exchange) throws IOException {
        Connection connection;
        try {
            connection = connections.to(replica.address(), replica.port());
        } catch (IOException unreachable) {
            service.shun(replica, unreachable instanceof ConnectException ? AFTER_REFUSAL : AFTER_SILENCE);
            return false;
        }
        boolean reusable = false;
        try {
            reusable = exchange.carry(replica, connection);
            return true;
        } finally {
            connections.release(connection, reusable);
        }
    }

    private static ApiException unavailable(String code, String cause) {
        return new ApiException(HttpStatus.SERVICE_UNAVAILABLE, code, cause + "; try again");
    }
}
