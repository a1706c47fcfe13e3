package dev.weft.simulation;

import dev.weft.allocator.pool.hosts.SilenceLimits;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Knows when the allocator may write off a host's work unseen: after a long silence of its own, a lost disk, a deletion,
 * or an admin's confirmation of a restore that the host had no part in.
 */
final class Excuses {
    /** Late reports, and the steps in which a leader counts, let it find a silence a little longer than it was. */
    private static final long SLACK = Host.LATEST_REPORT + 3 * World.SECOND;

    /** A host that was heard this lately is one that the allocator expects to hear. */
    private static final long LATELY = 3 * World.SECOND;

    private final World world;
    private final SilenceLimits limits;
    private final Map<String, Known> hosts = new HashMap<>();
    private boolean anyWasDeleted;
    private boolean anyWasUnreachable;

    private final class Known {
        /** Stands still while the way to the host is down, since that is no excuse. */
        final Uptime way = new Uptime(world);

        /** Also stands still while all hosts are silent together. */
        final Uptime alone = new Uptime(world);

        String journalId;
        long heardAt = -LATELY;
        long heardByWay;
        long heardByAlone;
        long excusedUntil = -1;
        boolean overruled;

        /** A deletion can leave a host alone in its silence. */
        boolean isSilentFor(Duration time) {
            long silence = anyWasDeleted ? way.read() - heardByWay : alone.read() - heardByAlone;
            return silence >= time.toMillis() - SLACK;
        }

        boolean isUnreachable() {
            return way.read() - heardByWay >= limits.unreachableAfter().toMillis() - SLACK + World.SECOND;
        }
    }

    Excuses(World world, SilenceLimits limits) {
        this.world = world;
        this.limits = limits;
    }

    private Known host(String name) {
        return hosts.computeIfAbsent(name, first -> new Known());
    }

    void installed(String host, String journalId) {
        host(host).journalId = journalId;
    }

    void wayDown(String host, long time) {
        host(host).way.stopFor(time);
        host(host).alone.stopFor(time);
    }

    void allCutOff(long time) {
        List<Known> heard = hosts.values().stream()
                .filter(host -> world.now() - host.heardAt < LATELY)
                .toList();
        if (heard.size() == hosts.size()) {
            // Hosts that are back within this time were never seen to be silent together.
            long seen = time - limits.unreachableAfter().toMillis();
            heard.forEach(host -> host.alone.stopFor(Math.max(0, seen)));
        }
    }

    void deleted(String host) {
        anyWasDeleted = true;
        host(host).excusedUntil = world.now();
    }

    void overruled(String host) {
        host(host).overruled = true;
    }

    void heard(String name) {
        Known host = host(name);
        if (host.isSilentFor(limits.lostAfter())) {
            host.excusedUntil = world.now();
        }
        anyWasUnreachable |= host.isUnreachable();
        host.heardAt = world.now();
        host.heardByWay = host.way.read();
        host.heardByAlone = host.alone.read();
    }

    /** Whether there is one for work that was assigned to the host at that time, in a set for that journal. */
    boolean cover(String name, long assignedAt, String journalId, boolean beforeRestore) {
        Known host = host(name);
        return host.isSilentFor(limits.lostAfter())
                || assignedAt <= host.excusedUntil
                || !journalId.equals(host.journalId)
                || (beforeRestore && host.overruled);
    }

    /** A replica on such a host is replaced, and one of the two is stopped when the host returns. */
    boolean anyWasUnreachable() {
        return anyWasUnreachable || anyWasDeleted || hosts.values().stream().anyMatch(Known::isUnreachable);
    }
}
