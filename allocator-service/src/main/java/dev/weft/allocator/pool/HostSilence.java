package dev.weft.allocator.pool;

import dev.weft.allocator.pool.HostRecord.Contact;
import dev.weft.contracts.bus.GatewayHeartbeat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges why hosts are silent. Work is given up only where all points to its host, and not to the way there. */
final class HostSilence {
    private static final Logger LOG = LoggerFactory.getLogger(HostSilence.class);

    /** A longer gap between two of a gateway's heartbeats was an outage. */
    private static final Duration LONGEST_GAP = GatewayHeartbeat.EVERY.multipliedBy(4);

    private final Ledger ledger;
    private final Patience patience;
    private final Map<String, Duration> sinceHeartbeat = new HashMap<>();

    HostSilence(Ledger ledger, Patience patience) {
        this.ledger = ledger;
        this.patience = patience;
    }

    /** A heartbeat vouches for the time since the one before. After an outage, the gateway's hosts start afresh. */
    void heard(GatewayHeartbeat heartbeat) {
        Duration gap = sinceHeartbeat.put(heartbeat.gateway(), Duration.ZERO);
        for (TrackedHost host : ledger.hosts().all()) {
            if (heartbeat.gateway().equals(host.record.executor().gateway())) {
                host.ownSilence =
                        gap == null ? Duration.ZERO : Collections.min(List.of(host.silence, host.ownSilence.plus(gap)));
            }
        }
    }

    /** Counts time during which the allocator has heard every report, and returns the hosts that are lost by it. */
    List<TrackedHost> pass(Duration time) {
        sinceHeartbeat.replaceAll((gateway, since) -> since.plus(time));
        sinceHeartbeat.values().removeIf(since -> since.compareTo(LONGEST_GAP) > 0);
        for (TrackedHost host : ledger.hosts().all()) {
            host.silence = host.silence.plus(time);
            if (!host.isJoined()) {
                host.ownSilence = host.silence;
            }
            if (host.record.reachable() && host.silence.compareTo(patience.unreachableAfter()) >= 0) {
                enter(host, Contact.CUT_OFF);
            }
            if (is(host, Contact.CUT_OFF) && host.ownSilence.compareTo(patience.unreachableAfter()) >= 0) {
                enter(host, Contact.UNREACHABLE);
            }
        }
        List<TrackedHost> lost = new ArrayList<>();
        for (TrackedHost host : ledger.hosts().all()) {
            if (is(host, Contact.UNREACHABLE) && fellSilentWithMost(host)) {
                LOG.warn("{} and most of pool {} are silent, so its work is not given up", host.name(), ledger.pool());
                enter(host, Contact.AWAITED);
            } else if (is(host, Contact.UNREACHABLE)
                    && host.ownSilence.compareTo(patience.lostAfter()) >= 0
                    && !ledger.restore().isUnconfirmed()) {
                lost.add(host);
            }
        }
        lost.forEach(host -> enter(host, Contact.LOST));
        return lost;
    }

    /** Hosts that fell silent at some other time count on neither side. */
    private boolean fellSilentWithMost(TrackedHost host) {
        int reachable = 0;
        int silent = 0;
        for (TrackedHost other : ledger.hosts().all()) {
            if (other.record.reachable()) {
                reachable++;
            } else if (!is(other, Contact.LOST)
                    && other.silence.minus(host.silence).abs().compareTo(patience.lostAfter()) < 0) {
                silent++;
            }
        }
        return silent >= 2 && silent > reachable;
    }

    private static boolean is(TrackedHost host, Contact contact) {
        return host.record.contact() == contact;
    }

    private void enter(TrackedHost host, Contact contact) {
        ledger.update(host, host.record.with(contact));
    }
}
