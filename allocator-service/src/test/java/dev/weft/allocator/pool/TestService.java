package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.TrafficCounted;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.LiveServiceStatus;
import dev.weft.contracts.services.ReplicaView;
import dev.weft.contracts.services.ReplicaView.State;
import dev.weft.contracts.services.ServiceSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/**
 * The service {@code chat} in a pool, with its hosts and its gateway played a second at a time. A replica's command
 * says how it behaves: {@code crash} exits, {@code hang} is never ready, and any other is ready after {@link
 * #startTime}.
 */
final class TestService {
    final TestPool pool = new TestPool();
    final Map<String, TestHost> hosts = new TreeMap<>();
    final Set<String> silentHosts = new HashSet<>();
    final Set<String> sick = new HashSet<>();

    /** The requests that are open at the gateway, by replica. */
    final Map<String, Integer> open = new HashMap<>();

    Duration startTime = Duration.ofSeconds(3);
    LongSupplier requestsPerSecond = () -> 0;
    boolean gatewayIsUp = true;
    ServiceEndpoints endpoints;

    /** The fewest that were ready, and the most that held GPUs, since {@link #watch}. */
    int leastReady;

    int mostLaunched;

    private final Map<String, Instant> launched = new LinkedHashMap<>();
    private long revision;

    TestService(int hostCount, int gpus) {
        IntStream.range(0, hostCount).forEach(index -> hosts.put("h" + index, pool.addHost("h" + index, gpus)));
    }

    /** {@code fields} differ from the defaults, as JSON with single quotes. */
    TestService put(String command, String fields) {
        var spec = (ObjectNode) Json.MAPPER.readTree("""
        {"queue": "default", "env": {}, "secretEnv": {}, "mounts": [], "gpuIds": "uuid", "gpusPerReplica": 1,
         "minReplicas": 1, "maxReplicas": 8, "requestsPerSecondPerReplica": 10, "startupTimeout": "PT2M",
         "drainTimeout": "PT5M", "timeZone": "UTC", "strict": true}""");
        spec.putArray("command").add(command);
        spec.setAll((ObjectNode) Json.MAPPER.readTree("{" + fields.replace('\'', '"') + "}"));
        return tell(new ServiceDefined(
                "p", "chat", ++revision, "u", null, Json.MAPPER.treeToValue(spec, ServiceSpec.class)));
    }

    TestService delete() {
        return tell(new ServiceDeleted("p", "chat", ++revision));
    }

    TestService tell(Message message) {
        pool.pool.services().handle(message);
        pool.cycle();
        return this;
    }

    TestService watch() {
        leastReady = Integer.MAX_VALUE;
        mostLaunched = 0;
        return this;
    }

    TestService run(int seconds) {
        for (int second = 0; second < seconds; second++) {
            Instant from = pool.now();
            pool.pass(Duration.ofSeconds(1)).passSilently(Duration.ofSeconds(1));
            hosts.keySet().stream().filter(name -> !silentHosts.contains(name)).forEach(this::work);
            readEndpoints();
            if (gatewayIsUp) {
                tell(new TrafficCounted(
                        "p",
                        "chat",
                        "gateway",
                        from,
                        Duration.ofSeconds(1),
                        requestsPerSecond.getAsLong(),
                        0,
                        endpoints.version(),
                        open));
            }
            leastReady = Math.min(leastReady, endpoints.ready().size());
            mostLaunched = Math.max(mostLaunched, assigned().size());
        }
        return this;
    }

    private void work(String name) {
        TestHost host = hosts.get(name);
        List<Assignment> attempts = pool.set(name).attempts();
        host.apply();
        for (Assignment attempt : attempts) {
            String id = attempt.id().jobId();
            String command = attempt.spec().launch().command().get(0);
            if (attempt.stop() != null || command.equals("crash")) {
                host.change(
                        id,
                        "end",
                        new HostReport.End(pool.now(), requireNonNullElse(attempt.stop(), Outcome.FAILED), 3, null));
            }
            if (attempt.serving() != null) {
                boolean loaded = !pool.now()
                        .isBefore(
                                launched.computeIfAbsent(id, key -> pool.now()).plus(startTime));
                host.change(
                        id,
                        "health",
                        new HostReport.Health(
                                loaded && !command.equals("hang") && !sick.contains(id) ? null : "GET / gives 503"));
            }
        }
    }

    private void readEndpoints() {
        for (Message message : pool.sent) {
            if (message instanceof ServiceEndpoints next) {
                endpoints = next;
            }
        }
        pool.sent.clear();
    }

    LiveServiceStatus now() {
        return pool.queries().services(List.of("chat")).get(0);
    }

    List<ReplicaView> replicas(State state) {
        return now().replicas().stream()
                .filter(replica -> replica.state() == state)
                .toList();
    }

    List<String> routed() {
        return endpoints.ready().stream()
                .map(ServiceEndpoints.Endpoint::replica)
                .toList();
    }

    /** The replicas that hold GPUs, each with " stop" if it is told to. */
    List<String> assigned() {
        return hosts.keySet().stream()
                .flatMap(host -> pool.assigned(host).stream())
                .filter(id -> id.startsWith("chat."))
                .toList();
    }

    List<String> everLaunched() {
        return List.copyOf(launched.keySet());
    }
}
