package dev.weft.simulation;

import static dev.weft.simulation.SimulatedWorld.SECOND;

import dev.weft.allocator.pool.hosts.SilenceLimits;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Says when the allocator may write off a host's work without hearing from it: after a long silence that is the host's
 * own, a lost disk, a deletion, or an admin's confirmation of a restore before the host has sent its history.
 */
final class WriteOffRules {
    /**
     * A leader may measure a silence as this much longer than it was, because reports come late and it counts time in
     * steps.
     */
    private static final long SLACK = SimulatedHost.MAX_REPORT_DELAY + 3 * SECOND;

    /** A host that has reported within this time counts as reporting. */
    private static final long RECENTLY = 3 * SECOND;

    private final SimulatedWorld world;
    private final SilenceLimits limits;
    private final Map<String, HostState> hosts = new HashMap<>();
    private boolean anyWasDeleted;
    private boolean anyWasUnreachable;

    private final class HostState {
        /**
         * The time during which Kafka and the host's gateway were up. Silence at other times does not count against the
         * host.
         */
        final Uptime pathUptime = new Uptime(world);

        /** The same, less the time during which all hosts were cut off together. */
        final Uptime pathUptimeWithPeers = new Uptime(world);

        String journalId;
        long reportedAt = -RECENTLY;
        long pathUptimeAtReport;
        long pathUptimeWithPeersAtReport;
        long writeOffAllowedUntil = -1;
        boolean confirmedWithout;

        /**
         * Once a host has been deleted, the silent ones may no longer be most of the pool, so time in which all were
         * cut off counts too.
         */
        boolean isSilentFor(Duration time) {
            long silence = anyWasDeleted
                    ? pathUptime.read() - pathUptimeAtReport
                    : pathUptimeWithPeers.read() - pathUptimeWithPeersAtReport;
            return silence >= time.toMillis() - SLACK;
        }

        boolean isUnreachable() {
            return pathUptime.read() - pathUptimeAtReport
                    >= limits.unreachableAfter().toMillis() - SLACK + SECOND;
        }
    }

    WriteOffRules(SimulatedWorld world, SilenceLimits limits) {
        this.world = world;
        this.limits = limits;
    }

    private HostState host(String name) {
        return hosts.computeIfAbsent(name, first -> new HostState());
    }

    void installed(String host, String journalId) {
        host(host).journalId = journalId;
    }

    void pathDown(String host, long time) {
        host(host).pathUptime.stopFor(time);
        host(host).pathUptimeWithPeers.stopFor(time);
    }

    void allCutOff(long time) {
        List<HostState> reported = hosts.values().stream()
                .filter(host -> world.now() - host.reportedAt < RECENTLY)
                .toList();
        if (reported.size() == hosts.size()) {
            // The allocator notices that the hosts are silent together only once they are all unreachable.
            long seen = time - limits.unreachableAfter().toMillis();
            reported.forEach(host -> host.pathUptimeWithPeers.stopFor(Math.max(0, seen)));
        }
    }

    void deleted(String host) {
        anyWasDeleted = true;
        host(host).writeOffAllowedUntil = world.now();
    }

    void confirmedWithout(String host) {
        host(host).confirmedWithout = true;
    }

    void reported(String name) {
        HostState host = host(name);
        if (host.isSilentFor(limits.lostAfter())) {
            host.writeOffAllowedUntil = world.now();
        }
        anyWasUnreachable |= host.isUnreachable();
        host.reportedAt = world.now();
        host.pathUptimeAtReport = host.pathUptime.read();
        host.pathUptimeWithPeersAtReport = host.pathUptimeWithPeers.read();
    }

    /**
     * Whether the allocator may write off work that was assigned to the host at that time, in a set for that journal.
     */
    boolean allowWriteOff(String name, long assignedAt, String journalId, boolean beforeRestore) {
        HostState host = host(name);
        return host.isSilentFor(limits.lostAfter())
                || assignedAt <= host.writeOffAllowedUntil
                || !journalId.equals(host.journalId)
                || (beforeRestore && host.confirmedWithout);
    }

    /**
     * Whether any host may have seemed unreachable. Its replicas are then replaced, and the surplus is stopped when it
     * returns.
     */
    boolean anyWasUnreachable() {
        return anyWasUnreachable || anyWasDeleted || hosts.values().stream().anyMatch(HostState::isUnreachable);
    }
}
