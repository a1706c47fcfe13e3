package dev.weft.contracts.services;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.contracts.jobs.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A service as the API returns it: its spec, and how it stands. What only the allocator knows is absent while it is down.
 *
 * @param after the jobs for whose success the last put waits, or has waited in vain
 * @param endpoints the URLs of the ready replicas
 * @param currentLoad in the unit of the spec's figure for a replica
 * @param startTime how long its replicas are taken to need until they are ready
 * @param reason why it has fewer ready replicas than it wants, or else why its {@code after} holds the last put back
 * @param warning in the reply to a put: what will give way, if more is now asked for than there is
 */
public record ServiceView(
        String name,
        @JsonUnwrapped ServiceSpec spec,
        List<String> after,
        String user,
        String pool,
        long revision,
        Instant updatedAt,
        int readyReplicas,
        List<String> endpoints,
        @Nullable Integer wantedReplicas,
        @Nullable Double currentLoad,
        @Nullable Duration startTime,
        List<ReplicaView> replicas,
        @Nullable Rollout rollout,
        @Nullable Reason reason,
        @Nullable String warning) {

    public ServiceView {
        // Release 0.1.0 replies without it.
        after = requireNonNullElse(after, List.of());
    }

    /** A name is part of URLs, and of the names of folders and containers. */
    public static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,62}");
}
