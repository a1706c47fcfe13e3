package dev.weft.executor.join;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.SetVersion;
import dev.weft.executor.hosts.Host;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Long-polls the gateway for one host's assignment sets. A reply without a set means that nothing has changed, and
 * never an empty set.
 */
final class SetPoller {
    private final Gateway gateway;
    private final Host host;

    /** Null until the gateway has first answered with the current state. Nothing is launched before that. */
    private @Nullable SetVersion known;

    SetPoller(Gateway gateway, Host host) {
        this.gateway = gateway;
        this.host = host;
    }

    void poll() throws IOException, InterruptedException {
        String path = HostProtocol.SET + "?journal=" + host.snapshot().journalId()
                + (known == null ? "" : "&epoch=" + known.epoch() + "&version=" + known.version());
        Optional<AssignmentSet> set = gateway.get(path, AssignmentSet.class);
        set.ifPresent(host::offer);
        if (known == null) {
            known = SetVersion.NONE;
            host.caughtUp();
        }
        known = set.map(AssignmentSet::version).orElse(known);
    }
}
