package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.platform.web.ApiException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** The services that this gateway can route to. */
@Component
public class ServiceDirectory {
    /** A service that was accepted a moment ago is still on its way here. */
    private static final Duration NEW_SERVICE_WAIT = Duration.ofSeconds(1);

    private final Map<String, Balancer> services = new ConcurrentHashMap<>();
    private volatile boolean caughtUp;
    private boolean changed;

    public synchronized void update(ServiceEndpoints endpoints) {
        services.computeIfAbsent(endpoints.service(), name -> new Balancer(endpoints, Instant.now()))
                .update(endpoints);
        changed = true;
        notifyAll();
    }

    /** Until this is called, the endpoints may be ones that were replaced long ago, so none is used. */
    public synchronized void caughtUp() {
        caughtUp = true;
        changed = true;
        notifyAll();
    }

    boolean isCaughtUp() {
        return caughtUp;
    }

    Collection<Balancer> all() {
        return services.values();
    }

    Balancer find(String service) throws InterruptedException {
        Balancer known = existing(service);
        return known != null ? known : await(service);
    }

    /** Returns early if any endpoints have come since the last call. */
    synchronized void awaitChange(Duration limit) throws InterruptedException {
        long end = System.nanoTime() + limit.toNanos();
        while (!changed && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
        changed = false;
    }

    private synchronized Balancer await(String service) throws InterruptedException {
        long end = System.nanoTime() + NEW_SERVICE_WAIT.toNanos();
        while (existing(service) == null && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
        Balancer found = existing(service);
        if (found != null) {
            return found;
        }
        throw caughtUp
                ? new ApiException(HttpStatus.NOT_FOUND, "no_such_service", "there is no service " + service)
                : ApiException.unavailable("the gateway has not yet read where the services are; try again");
    }

    private @Nullable Balancer existing(String service) {
        Balancer balancer = services.get(service);
        return caughtUp && balancer != null && balancer.exists() ? balancer : null;
    }
}
