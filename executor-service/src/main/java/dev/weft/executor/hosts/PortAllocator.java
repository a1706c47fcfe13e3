package dev.weft.executor.hosts;

import dev.weft.contracts.bus.HostCapacity;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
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

    /** Spare ports are taken from {@link #EPHEMERAL} downwards, away from the GPUs' ports, and as far as this. */
    private static final int LOWEST_SPARE = 10_000;

    /** More pretend hosts than this share ranges of spare ports, since a machine has too few for one each. */
    private static final int MAX_SPARE_RANGES = 16;

    /** Hosts that share a range start this many blocks apart at most, so that their first ports differ. */
    private static final int MAX_STAGGER = 16;

    private final List<DatagramSocket> held = new ArrayList<>();
    private final boolean fixed;
    private int next;
    private int lowestTried = EPHEMERAL;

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

    /**
     * Reserves each host's spare ports, and returns the first of each. With a fixed first port they follow the ports
     * that were taken last, if there is room.
     *
     * @param ofRunningWork ports to keep clear of, since their work may not have bound them yet
     */
    List<Integer> takeSpares(int hosts, Set<Integer> ofRunningWork) {
        int ranges = Math.min(hosts, MAX_SPARE_RANGES);
        int stagger = Math.min((hosts - 1) / ranges, MAX_STAGGER);
        int size = HostCapacity.SPARE_PORTS + stagger * BLOCK;
        List<Integer> firsts = new ArrayList<>();
        for (int range = 0; range < ranges; range++) {
            firsts.add(fixed && next + size - 1 <= HIGHEST ? take(size) : takeFromTop(size, ofRunningWork));
        }
        return IntStream.range(0, hosts)
                .mapToObj(host -> firsts.get(host % ranges) + (host / ranges) % (stagger + 1) * BLOCK)
                .toList();
    }

    private int takeFromTop(int count, Set<Integer> avoided) {
        int end = lowestTried;
        while (end - lowestTried < count) {
            lowestTried -= BLOCK;
            if (lowestTried < LOWEST_SPARE) {
                throw new IllegalStateException("found no free ports for jobs; set weft.executor.first-port");
            }
            if (IntStream.range(lowestTried, lowestTried + BLOCK).anyMatch(avoided::contains) || !hold(lowestTried)) {
                end = lowestTried;
            }
        }
        return lowestTried;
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
