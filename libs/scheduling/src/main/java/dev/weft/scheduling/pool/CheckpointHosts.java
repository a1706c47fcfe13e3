package dev.weft.scheduling.pool;

import java.util.Collection;
import java.util.List;
import java.util.Set;

/**
 * The hosts on which a job can read what it has saved.
 *
 * @param needsEach whether its ranks saved to different folders. It then runs on every one of {@code readers}, and on any
 *     others. Otherwise it runs on none but them.
 * @param missing the hosts on which it saved to a folder that no host able to run it has now. While there are any,
 *     it runs nowhere.
 */
public record CheckpointHosts(Set<String> readers, boolean needsEach, List<String> missing) {
    public static CheckpointHosts anyOf(Set<String> readers) {
        return new CheckpointHosts(readers, false, List.of());
    }

    public static CheckpointHosts eachOf(Set<String> readers) {
        return new CheckpointHosts(readers, true, List.of());
    }

    public static CheckpointHosts lastSeenOn(List<String> hosts) {
        return new CheckpointHosts(Set.of(), false, hosts);
    }

    public boolean accepts(Host host) {
        return needsEach || readers.contains(host.name());
    }

    /** Whether the job can resume on exactly these hosts. */
    public boolean allows(Collection<String> hosts) {
        return needsEach ? hosts.containsAll(readers) : readers.containsAll(hosts);
    }
}
