package dev.weft.contracts.bus;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * Where a service's requests may go.
 *
 * @param exists false once the service is deleted
 * @param draining replicas that finish their open requests and get no new ones
 */
public record ServiceEndpoints(
        String pool, String service, SetVersion version, boolean exists, List<Endpoint> ready, List<Endpoint> draining)
        implements Message {
    public ServiceEndpoints {
        requireNonNull(pool, "pool");
        requireNonNull(service, "service");
        requireNonNull(version, "version");
        ready = List.copyOf(ready);
        draining = List.copyOf(draining);
    }

    public record Endpoint(String replica, String address, int port) {
        public String url() {
            return new AssignmentSet.Rendezvous(address, port).url();
        }
    }

    @Override
    public Topic topic() {
        return Topic.FLEET;
    }

    /** Hosts are on the same topic, and no host's name has a slash, so the keys cannot collide. */
    @Override
    public String key() {
        return "service/" + service;
    }

    @Override
    public boolean endsKey() {
        return !exists;
    }
}
