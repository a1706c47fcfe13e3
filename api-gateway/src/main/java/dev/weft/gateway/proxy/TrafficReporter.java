package dev.weft.gateway.proxy;

import dev.weft.platform.Worker;
import java.time.Duration;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Publishes each service's counts as they fall due, off the requests' own threads. */
@Component
class TrafficReporter extends Worker {
    private static final Duration TICK = Duration.ofMillis(250);

    private final String source = "gateway-" + UUID.randomUUID();
    private final ServiceDirectory directory;
    private final ReplicaConnections connections;
    private final Publisher publisher;

    TrafficReporter(ServiceDirectory directory, ReplicaConnections connections, Publisher publisher) {
        super("weft-traffic-counts");
        this.directory = directory;
        this.connections = connections;
        this.publisher = publisher;
    }

    @Override
    protected void round() throws InterruptedException {
        directory.awaitChange(TICK);
        connections.closeIdle();
        if (directory.isCaughtUp()) {
            for (Balancer service : directory.all()) {
                service.report(source).forEach(counted -> {
                    var unused = publisher.publish(counted);
                });
            }
        }
    }
}
