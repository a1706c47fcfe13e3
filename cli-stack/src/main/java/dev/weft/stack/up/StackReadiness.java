package dev.weft.stack.up;

import dev.weft.client.command.WeftClient;
import dev.weft.client.console.CommandException;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import tools.jackson.databind.JsonNode;

/**
 * Waits until a new job could be admitted and placed, which needs admission and the allocator to know every local host.
 */
final class StackReadiness {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration REPLY_LIMIT = Duration.ofSeconds(10);

    /** Counted from when the last service has started. */
    private static final Duration LIMIT = Duration.ofMinutes(2);

    private final WeftClient gateway;
    private final URI admission;
    private final String innerToken;
    private final Set<String> localHosts;

    /** A host from an earlier run may still be listed, so only reports that arrive after this time count. */
    private final Instant since = Instant.now();

    StackReadiness(WeftClient gateway, URI admission, String innerToken, Set<String> localHosts) {
        this.innerToken = innerToken;
        this.gateway = gateway;
        this.admission = admission;
        this.localHosts = localHosts;
    }

    /** Returns false if a stop was requested first. */
    boolean await(StopSignal stop, Path log) {
        long start = System.nanoTime();
        while (!stop.isRequested()) {
            try {
                check();
                return true;
            } catch (IOException | CommandException notYet) {
                if (System.nanoTime() - start > LIMIT.toNanos()) {
                    throw CommandException.failed(
                            "the stack did not become ready: %s (log: %s)".formatted(notYet.getMessage(), log));
                }
                LockSupport.parkNanos(POLL.toNanos());
            }
        }
        return false;
    }

    /** Throws, with what is missing, unless the stack is ready. */
    void check() throws IOException {
        List<HostView> reporting = gateway.hosts().stream()
                .filter(host -> localHosts.contains(host.name()))
                .filter(host -> host.lastSeen() != null && host.lastSeen().isAfter(since))
                .toList();
        if (reporting.size() < localHosts.size()) {
            throw new IOException(
                    "the allocator has heard from " + reporting.size() + " of " + localHosts.size() + " hosts");
        }
        Map<String, Integer> known = gpusKnownToAdmission();
        for (HostView host : reporting) {
            if (known.getOrDefault(host.name(), -1) != host.gpus().size()) {
                throw new IOException("admission does not know the GPUs of " + host.name());
            }
        }
    }

    private Map<String, Integer> gpusKnownToAdmission() throws IOException {
        URLConnection request = admission.resolve("/internal/fleet").toURL().openConnection(Proxy.NO_PROXY);
        request.setReadTimeout((int) REPLY_LIMIT.toMillis());
        request.setRequestProperty("Authorization", "Bearer " + innerToken);
        request.setRequestProperty("Accept", "application/json");
        Map<String, Integer> gpus = new HashMap<>();
        try (InputStream reply = request.getInputStream()) {
            for (JsonNode host : Json.MAPPER.readTree(reply.readAllBytes())) {
                gpus.put(host.path("host").asString(), host.path("gpus").asInt());
            }
        }
        return gpus;
    }
}
