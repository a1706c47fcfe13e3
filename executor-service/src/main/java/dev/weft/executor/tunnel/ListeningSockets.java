package dev.weft.executor.tunnel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The listening TCP sockets of one network namespace, as /proc lists them. */
record ListeningSockets(List<Listener> all) {

    private static final String LISTEN_STATE = "0A";
    private static final int LOCAL_COLUMN = 1;
    private static final int STATE_COLUMN = 3;
    private static final int INODE_COLUMN = 9;

    /** @param name what a descriptor of this socket links to in /proc/PID/fd */
    record Listener(InetAddress address, int port, String name) {}

    /** @param process the folder in /proc of any process in the namespace */
    static ListeningSockets seenBy(Path process) throws IOException {
        List<Listener> all = new ArrayList<>();
        read(process.resolve("net/tcp"), all);
        if (Files.exists(process.resolve("net/tcp6"))) {
            read(process.resolve("net/tcp6"), all);
        }
        return new ListeningSockets(all);
    }

    /** The sockets that could get a connection to this address. The kernel prefers an exact address to a wildcard. */
    Set<Listener> reachedAt(InetAddress address, int port) {
        Stream<Predicate<InetAddress>> preferred = Stream.of(
                address::equals,
                bound -> bound.isAnyLocalAddress() && bound.getClass() == address.getClass(),
                bound -> bound.isAnyLocalAddress() && address instanceof Inet4Address);
        return preferred
                .map(matches -> on(port).filter(listener -> matches.test(listener.address()))
                        .collect(Collectors.toSet()))
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(Set.of());
    }

    /** The addresses at which to try this port, IPv4 first, since loopback may lack an IPv6 address. */
    @SuppressWarnings("AddressSelection") // The addresses are literals.
    List<InetAddress> addresses(int port) throws IOException {
        List<InetAddress> addresses = new ArrayList<>();
        for (Listener listener : on(port).toList()) {
            if (listener.address().isAnyLocalAddress()) {
                addresses.add(InetAddress.getByName("127.0.0.1"));
                addresses.add(InetAddress.getByName("::1"));
            } else {
                addresses.add(listener.address());
            }
        }
        return addresses.stream()
                .distinct()
                .filter(address -> !reachedAt(address, port).isEmpty())
                .toList();
    }

    Stream<Listener> on(int port) {
        return all.stream().filter(listener -> listener.port() == port);
    }

    /** The kernel lists listening sockets first, so the connections of a busy host need not be read. */
    private static void read(Path table, List<Listener> into) throws IOException {
        try (BufferedReader lines = Files.newBufferedReader(table, ISO_8859_1)) {
            var unusedHeading = lines.readLine();
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                String[] columns = line.strip().split(" +", -1);
                if (!columns[STATE_COLUMN].equals(LISTEN_STATE)) {
                    return;
                }
                String[] local = columns[LOCAL_COLUMN].split(":", -1);
                into.add(new Listener(
                        address(local[0]),
                        HexFormat.fromHexDigits(local[1]),
                        "socket:[" + columns[INODE_COLUMN] + "]"));
            }
        }
    }

    /** An address is printed as 32-bit words in the machine's byte order. */
    private static InetAddress address(String hex) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(hex.length() / 2).order(ByteOrder.nativeOrder());
        for (int from = 0; from < hex.length(); from += 2 * Integer.BYTES) {
            bytes.putInt(HexFormat.fromHexDigits(hex, from, from + 2 * Integer.BYTES));
        }
        return InetAddress.getByAddress(bytes.array());
    }
}
