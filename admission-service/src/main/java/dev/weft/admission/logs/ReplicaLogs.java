package dev.weft.admission.logs;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.platform.web.ApiException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the logs of a service's replicas for one request. */
final class ReplicaLogs implements LogSource {
    /** A replica's id without its service's name, and its offset. */
    private static final Pattern PLACE = Pattern.compile("(\\d{1,18}-\\d{1,18}):(\\d{1,18})");

    private final Supplier<List<ReplicaChanged>> chosen;
    private final BooleanSupplier moreMayStart;
    private final Function<ReplicaChanged, HostLog> open;
    private final Set<String> seen = new HashSet<>();
    private final Map<String, HostLog> reading = new LinkedHashMap<>();

    /**
     * The logs that the position names. A finished one stays while a new request would still choose it, so that it is
     * not read twice.
     */
    private final Map<String, HostLog> inPosition = new LinkedHashMap<>();

    ReplicaLogs(
            Supplier<List<ReplicaChanged>> chosen,
            BooleanSupplier moreMayStart,
            Function<ReplicaChanged, HostLog> open) {
        this.chosen = chosen;
        this.moreMayStart = moreMayStart;
        this.open = open;
    }

    /** Goes on from an earlier request's {@link #position}, also through replicas that have ended since. */
    void resumeAt(String position, Function<String, ReplicaChanged> byNumber) {
        for (String place : position.split(",", -1)) {
            Matcher parts = PLACE.matcher(place);
            if (!parts.matches()) {
                throw LogSource.badPosition();
            }
            begin(byNumber.apply(parts.group(1))).skipTo(Long.parseLong(parts.group(2)));
        }
    }

    @Override
    public String position() {
        return inPosition.isEmpty()
                ? LogProtocol.START
                : inPosition.entrySet().stream()
                        .map(log -> log.getKey().substring(log.getKey().lastIndexOf('.') + 1) + ":"
                                + log.getValue().position())
                        .collect(Collectors.joining(","));
    }

    @Override
    public boolean copyTo(LogReply out, boolean follow) throws IOException {
        Set<String> running = new HashSet<>();
        // The states are read before the logs, so that whatever an ended replica wrote is in them.
        List<ReplicaChanged> replicas = chosen.get();
        for (ReplicaChanged replica : replicas) {
            if (!seen.contains(replica.replica())) {
                begin(replica);
            }
            if (follow && replica.attempt().endedAt() == null) {
                running.add(replica.replica());
            }
        }
        for (Map.Entry<String, HostLog> log : reading.entrySet()) {
            copy(log.getKey(), log.getValue(), running.contains(log.getKey()), out);
        }
        reading.keySet().retainAll(running);
        inPosition
                .keySet()
                .retainAll(replicas.stream().map(ReplicaChanged::replica).collect(Collectors.toSet()));
        return follow && (!running.isEmpty() || moreMayStart.getAsBoolean());
    }

    private HostLog begin(ReplicaChanged replica) {
        HostLog log = open.apply(replica);
        seen.add(replica.replica());
        reading.put(replica.replica(), log);
        inPosition.put(replica.replica(), log);
        return log;
    }

    /** One host that is down does not keep the other replicas' logs from the reader. */
    private void copy(String replica, HostLog log, boolean runsOn, LogReply out) throws IOException {
        try {
            log.copyTo(out);
        } catch (ApiException hostIsDown) {
            if (runsOn) {
                return;
            } else if (seen.size() == 1 && !moreMayStart.getAsBoolean()) {
                throw hostIsDown;
            }
            out.send(("[" + replica + "] [weft: " + hostIsDown.getMessage() + "]\n").getBytes(StandardCharsets.UTF_8));
        }
        if (!runsOn) {
            log.finish(out);
        }
    }
}
