package dev.weft.executor.hosts;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives each host its own range of TCP ports. An executor reserves a block by binding the UDP port with the block's
 * first number: the kernel gives that to only one process on the machine, and frees it when the process dies.
 */
final class PortAllocator implements AutoCloseable {
    private static final int LOWEST = 20_000;

    /** Linux uses the ports from here up for outgoing connections. */
    private static final int EPHEMERAL = 32_768;

    private static final int HIGHEST = 65_535;
    private static final int BLOCK = 8;

    private final List<DatagramSocket> held = new ArrayList<>();
    private final boolean fixed;
    private int next;

    PortAllocator(@Nullable Integer first) {
        this.fixed = first != null;
        this.next = first == null ? LOWEST : first;
    }

    /** Reserves that many consecutive ports, and returns the first. */
    int take(int count) {
        if (fixed) {
            if (next < 1 || next + count - 1 > HIGHEST) {
                throw new IllegalStateException("weft.executor.first-port must leave a valid port for each GPU");
            }
            next += count;
            return next - count;
        }
        int first = next;
        while (next < first + count) {
            if (next >= EPHEMERAL) {
                throw new IllegalStateException("found no free ports for jobs; set weft.executor.first-port");
            }
            boolean free = hold(next);
            next += BLOCK;
            first = free ? first : next;
        }
        return first;
    }

    @Override
    public void close() {
        held.forEach(DatagramSocket::close);
    }

    /** Also tests the TCP ports, because the jobs of a stopped executor may still be using them. */
    private boolean hold(int block) {
        try {
            DatagramSocket guard = new DatagramSocket(block, InetAddress.getLoopbackAddress());
            held.add(guard);
            for (int port = block; port < block + BLOCK; port++) {
                new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            }
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
