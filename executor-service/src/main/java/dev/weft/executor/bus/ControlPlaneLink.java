package dev.weft.executor.bus;

import dev.weft.executor.hosts.ManagedHosts;
import java.net.URI;

/** An executor's connection to the other services: either Kafka, or the gateway for a joined host. */
public interface ControlPlaneLink {
    MessageSender sender();

    /**
     * Starts delivering assignment sets to the hosts.
     *
     * @param url where this executor's web server listens
     */
    void open(ManagedHosts hosts, URI url);

    void disconnect();
}
