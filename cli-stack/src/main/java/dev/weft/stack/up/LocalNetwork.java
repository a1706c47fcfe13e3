package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.contracts.api.Addresses;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** This machine's name and addresses. No packet is sent to find them, apart from name lookups. */
final class LocalNetwork {
    static final String WILDCARD = "0.0.0.0";

    /** A UDP socket must be connected to some port before the kernel chooses its route. */
    private static final int ANY_PORT = 80;

    private LocalNetwork() {}

    /** Asks the kernel, because the JDK's way needs the name to resolve. */
    static String machineName() throws IOException {
        return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    }

    /** Resolves the value of {@code --listen} to an IP address. */
    @SuppressWarnings("AddressSelection") // The server listens on one address, and the user can name another.
    static String literal(String address) {
        try {
            return InetAddress.getByName(address).getHostAddress();
        } catch (UnknownHostException unknown) {
            throw CommandException.badInput("--listen takes an address of this machine, and the port goes in --port; \""
                    + Text.printable(address) + "\" is none");
        }
    }

    @SuppressWarnings("AddressSelection") // It is a literal.
    static boolean isWildcard(String literal) throws IOException {
        return InetAddress.getByName(literal).isAnyLocalAddress();
    }

    @SuppressWarnings("AddressSelection") // It is a literal.
    static boolean isLoopback(String literal) throws IOException {
        return InetAddress.getByName(literal).isLoopbackAddress();
    }

    /**
     * For a wildcard address, this machine's current addresses other than loopback. For any other, that address alone.
     */
    static List<String> expandWildcard(String literal) throws IOException {
        if (!isWildcard(literal)) {
            return List.of(literal);
        }
        return NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
                .filter(address -> address instanceof Inet4Address || literal.contains(":"))
                .map(address -> address.getHostAddress().replaceFirst("%.*", ""))
                .distinct()
                .toList();
    }

    /** The address at which other machines reach a server that listens on {@code literal}. */
    static String advertised(String literal) throws IOException {
        if (!isWildcard(literal)) {
            return literal;
        }
        String device =
                defaultDevice(Files.readAllLines(Path.of("/proc/net/route"))).orElse(null);
        return Stream.ofNullable(device == null ? null : NetworkInterface.getByName(device))
                .flatMap(NetworkInterface::inetAddresses)
                .filter(Inet4Address.class::isInstance)
                .map(InetAddress::getHostAddress)
                .findFirst()
                .orElse(machineName());
    }

    /** The network device of the default route. Each line of /proc/net/route begins with a device and a destination. */
    static Optional<String> defaultDevice(List<String> routes) {
        return routes.stream()
                .map(route -> route.split("\\s+", -1))
                .filter(route -> route.length > 1 && route[1].equals("00000000"))
                .map(route -> route[0])
                .findFirst();
    }

    /** The address that this machine's connections to {@code url} come from, or else its name. */
    @SuppressWarnings("AddressSelection") // The HTTP client takes the first one too.
    static String sourceAddressFor(URI url) throws IOException {
        try (var socket = new DatagramSocket(null)) {
            socket.connect(new InetSocketAddress(InetAddress.getByName(url.getHost()), ANY_PORT));
            return socket.getLocalAddress().getHostAddress();
        } catch (IOException noRoute) {
            return machineName();
        }
    }

    static URI url(String scheme, String address, int port) {
        return URI.create(scheme + "://" + Addresses.authority(address, port));
    }
}
