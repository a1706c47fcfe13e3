package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutionException;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.pool.PoolEntry;
import org.apache.hc.core5.pool.StrictConnPool;
import org.apache.hc.core5.util.TimeValue;
import org.springframework.stereotype.Component;

/** Keeps connections to replicas between requests. */
@Component
class ReplicaConnections {
    /** Shorter than servers wait (gunicorn 2 s, uvicorn 5 s), so that none closes a connection as a request sets out. */
    private static final TimeValue MAX_IDLE = TimeValue.ofSeconds(1);

    /** The proxy's own limit on open requests bounds it, so a lease never waits. */
    private final StrictConnPool<InetSocketAddress, ReplicaConnection> pool =
            new StrictConnPool<>(Integer.MAX_VALUE, Integer.MAX_VALUE);

    /** Has sent nothing if it throws. The entry must be given to {@link #release}. */
    PoolEntry<InetSocketAddress, ReplicaConnection> lease(Endpoint replica) throws IOException, InterruptedException {
        var server = InetSocketAddress.createUnresolved(replica.address(), replica.port());
        PoolEntry<InetSocketAddress, ReplicaConnection> entry;
        try {
            entry = pool.lease(server, null).get();
        } catch (ExecutionException closed) {
            throw new IOException(closed);
        }
        if (!entry.hasConnection() || !entry.getConnection().isUsable()) {
            entry.discardConnection(CloseMode.IMMEDIATE);
            try {
                entry.assignConnection(ReplicaConnection.open(server));
            } catch (IOException | RuntimeException unreachable) {
                pool.release(entry, false);
                throw unreachable;
            }
        }
        return entry;
    }

    void release(PoolEntry<InetSocketAddress, ReplicaConnection> entry, boolean reusable) {
        if (!reusable) {
            entry.discardConnection(CloseMode.IMMEDIATE);
        }
        entry.updateExpiry(MAX_IDLE);
        pool.release(entry, reusable);
    }

    void closeIdle() {
        pool.closeExpired();
    }
}
