package dev.weft.gateway.hosts;

import dev.weft.contracts.bus.GatewayHeartbeat;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.access.Tokens;
import dev.weft.platform.Worker;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/**
 * Tells each pool with joined hosts that this gateway is passing their reports on, so that the allocator does not take
 * an outage of the gateway for lost hosts.
 */
@IfHostsMayJoin
@Component
class GatewayHeartbeatSender extends Worker {
    private final KafkaTemplate<String, String> kafka;
    private final Tokens tokens;
    private final Environment settings;
    private volatile @Nullable String name;

    GatewayHeartbeatSender(KafkaTemplate<String, String> kafka, Tokens tokens, Environment settings) {
        super("weft-gateway-heartbeats");
        this.kafka = kafka;
        this.tokens = tokens;
        this.settings = settings;
    }

    /** Hosts keep the URL that they were given, so a gateway that comes back on another port is not the one that they use. */
    @EventListener
    void listening(WebServerInitializedEvent started) {
        name = settings.getProperty("weft.instance", "gateway") + ":"
                + started.getWebServer().getPort() + ":" + settings.getProperty("weft.tls.port", "0");
    }

    /** Null until the gateway listens. */
    @Nullable
    String name() {
        return name;
    }

    @Override
    protected void round() throws InterruptedException, ExecutionException {
        String gateway = name;
        if (awaitWake(GatewayHeartbeat.EVERY) || gateway == null) {
            return;
        }
        Set<String> pools = tokens.all().stream()
                .flatMap(token -> Stream.ofNullable(token.pool()))
                .collect(Collectors.toSet());
        for (String pool : pools) {
            var heartbeat = new GatewayHeartbeat(pool, gateway);
            kafka.send(heartbeat.topic().topicName(), heartbeat.key(), Json.write(heartbeat))
                    .get();
        }
    }
}
