package dev.weft.executor.join;

import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.hosts.ManagedHost;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Long-polls the gateway for one host's assignment sets. A reply without a set means that nothing has changed, and
 * never an empty set.
 */
final class AssignmentSetPoller {
    private final HostApi gateway;
    private final ManagedHost host;

    /** Null until the gateway has first answered with the current state. Nothing is launched before that. */
    private @Nullable SetVersion known;

    AssignmentSetPoller(HostApi gateway, ManagedHost host) {
        this.gateway = gateway;
        this.host = host;
    }

    void poll() throws IOException, InterruptedException {
        String journal = host.snapshot().journalId();
        Optional<AssignmentSet> set = known == null
                ? gateway.assignmentSet(journal, null, null)
                : gateway.assignmentSet(journal, known.epoch(), known.version());
        set.ifPresent(host::offer);
        if (known == null) {
            known = SetVersion.NONE;
            host.caughtUp();
        }
        known = set.map(AssignmentSet::version).orElse(known);
    }
}
