package dev.weft.allocator.pool.monitoring;

import dev.weft.allocator.pool.hosts.HostRecord.Contact;
import dev.weft.allocator.pool.hosts.SilenceLimits;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.contracts.bus.GatewayHeartbeat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a silent host is unreachable or lost. Its work is given up only if the silence cannot be explained by an
 * outage of Kafka, a gateway or the network.
 */
final class SilenceDetector {
    private static final Logger LOG = LoggerFactory.getLogger(SilenceDetector.class);

    /** A longer gap between two of a gateway's heartbeats means that the gateway had an outage. */
    private static final Duration LONGEST_GAP = GatewayHeartbeat.EVERY.multipliedBy(4);

    private final PoolRecords records;
    private final SilenceLimits limits;
    private final Map<String, Duration> sinceHeartbeat = new HashMap<>();

    SilenceDetector(PoolRecords records, SilenceLimits limits) {
        this.records = records;
        this.limits = limits;
    }

    /**
     * A heartbeat shows that the gateway has worked since the previous one, so that time counts as its hosts' own
     * silence.
     */
    void heartbeat(GatewayHeartbeat heartbeat) {
        Duration gap = sinceHeartbeat.put(heartbeat.gateway(), Duration.ZERO);
        for (TrackedHost host : records.hosts().all()) {
            if (heartbeat.gateway().equals(host.record().executor().gateway())) {
                host.observed().gatewayHeartbeat(gap);
            }
        }
    }

    /** Adds time during which the allocator has read every report, and returns the hosts that are now lost. */
    List<TrackedHost> advanceTime(Duration time) {
        sinceHeartbeat.replaceAll((gateway, since) -> since.plus(time));
        sinceHeartbeat.values().removeIf(since -> since.compareTo(LONGEST_GAP) > 0);
        for (TrackedHost host : records.hosts().all()) {
            host.observed().addSilence(time, host.isJoined());
            if (host.record().reachable() && host.observed().silence().compareTo(limits.unreachableAfter()) >= 0) {
                setContact(host, Contact.CUT_OFF);
            }
            if (is(host, Contact.CUT_OFF) && host.observed().ownSilence().compareTo(limits.unreachableAfter()) >= 0) {
                setContact(host, Contact.UNREACHABLE);
            }
        }
        List<TrackedHost> lost = new ArrayList<>();
        for (TrackedHost host : records.hosts().all()) {
            if (is(host, Contact.UNREACHABLE) && fellSilentWithMost(host)) {
                LOG.warn("{} and most of pool {} are silent, so its work is not given up", host.name(), records.pool());
                setContact(host, Contact.AWAITED);
            } else if (is(host, Contact.UNREACHABLE)
                    && host.observed().ownSilence().compareTo(limits.lostAfter()) >= 0
                    && !records.restore().isUnconfirmed()) {
                lost.add(host);
            }
        }
        lost.forEach(host -> setContact(host, Contact.LOST));
        return lost;
    }

    /**
     * Compares the hosts that fell silent at about the same time with those that still report. Other silent hosts are
     * not counted.
     */
    private boolean fellSilentWithMost(TrackedHost host) {
        int reachable = 0;
        int silent = 0;
        for (TrackedHost other : records.hosts().all()) {
            if (other.record().reachable()) {
                reachable++;
            } else if (!is(other, Contact.LOST)
                    && other.observed()
                                    .silence()
                                    .minus(host.observed().silence())
                                    .abs()
                                    .compareTo(limits.lostAfter())
                            < 0) {
                silent++;
            }
        }
        return silent >= 2 && silent > reachable;
    }

    private static boolean is(TrackedHost host, Contact contact) {
        return host.record().contact() == contact;
    }

    private void setContact(TrackedHost host, Contact contact) {
        records.update(host, host.record().with(contact));
    }
}
