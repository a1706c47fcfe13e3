package dev.weft.executor.tunnel;

import dev.weft.contracts.tunnel.HostTunnelRequest;
import dev.weft.contracts.tunnel.TcpSocket;
import dev.weft.contracts.tunnel.TunnelSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A port of a job that shares the host's network. Anybody may be listening there, so a connection is made only to a
 * socket that one of the job's own processes holds.
 *
 * @param attempt the attempt's folder
 */
record SharedNetworkPort(HostTunnelRequest request, Path attempt, Processes processes) implements JobPort {

    private static final Path SELF = Path.of("/proc/self");
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

    /** How many of the next ports a server tries when its own is taken. This is Jupyter's default. */
    private static final int NEXT_PORTS_TRIED = 50;

    /** Lists the job's processes, as folders of a /proc. */
    interface Processes {
        List<Path> list() throws IOException;

        /** All in the pid namespace of this process, which includes what {@code weft exec} has started. */
        static Processes inNamespaceOf(long pid) {
            return () -> {
                try (Stream<Path> entries = Files.list(Path.of("/proc/" + pid + "/root/proc"))) {
                    return entries.filter(
                                    entry -> entry.getFileName().toString().matches("\\d+"))
                            .toList();
                } catch (AccessDeniedException denied) {
                    throw cannotLook(denied);
                }
            };
        }
    }

    @Override
    public TunnelSocket connect(Consumer<String> notes) throws IOException {
        ListeningSockets listening = ListeningSockets.seenBy(SELF);
        var held = new HeldSockets(processes.list());
        var own =
                new ListeningSockets(listening.all().stream().filter(held::has).toList());
        int port = choosePort(listening, own, held);
        if (port != request.port()) {
            notes.accept("port " + request.port() + " was taken on this host, so the job's port " + port
                    + " is forwarded in its place");
        }
        IOException failure =
                new IOException("port " + port + " is not the job's alone, or is at no address of this host");
        for (InetAddress address : own.addresses(port)) {
            Set<ListeningSockets.Listener> reached = listening.reachedAt(address, port);
            if (own.all().containsAll(reached) && isLocal(address)) {
                try {
                    return connect(address, port, reached);
                } catch (IOException refused) {
                    failure = refused;
                }
            }
        }
        throw failure;
    }

    /** Jupyter, TensorBoard and their like move on to the next free port when another job has the one they want. */
    private int choosePort(ListeningSockets listening, ListeningSockets own, HeldSockets held) throws IOException {
        int wanted = request.port();
        List<Integer> ports = own.all().stream()
                .map(ListeningSockets.Listener::port)
                .distinct()
                .sorted()
                .toList();
        if (ports.contains(wanted)) {
            return wanted;
        }
        boolean taken = listening.on(wanted).findAny().isPresent();
        // The server stays where it has moved to when the other job ends, so the move is recorded.
        Path moved = attempt.resolve("moved-port." + wanted);
        Optional<Integer> next = ports.stream()
                .filter(port -> port > wanted
                        && port <= wanted + NEXT_PORTS_TRIED
                        && !request.declared().contains(port))
                .findFirst();
        if (next.isPresent() && (taken || Files.exists(moved))) {
            Files.write(moved, new byte[0]);
            return next.get();
        } else if (taken && held.denied != null) {
            throw cannotLook(held.denied);
        }
        throw taken
                ? new NotListening("port " + wanted + " of this host belongs to a process outside the job,"
                        + " so it is not forwarded; submit the job with another port")
                : NotListening.on(wanted, ports);
    }

    /** A socket can be bound to another machine's address, with IP_FREEBIND. */
    private static boolean isLocal(InetAddress address) throws IOException {
        return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
    }

    /** Looks again once connected, since the port could have changed hands in between. */
    private static TunnelSocket connect(InetAddress address, int port, Set<ListeningSockets.Listener> expected)
            throws IOException {
        var socket = new Socket(Proxy.NO_PROXY);
        try {
            socket.connect(new InetSocketAddress(address, port), CONNECT_TIMEOUT_MILLIS);
            Set<ListeningSockets.Listener> now = ListeningSockets.seenBy(SELF).reachedAt(address, port);
            // A server such as `nc -l` stops listening as soon as it has a connection.
            if (!expected.containsAll(now)) {
                throw new NotListening("port " + port + " has changed hands");
            }
            return new TcpSocket(socket);
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    private static IOException cannotLook(AccessDeniedException denied) {
        return new IOException(
                "the executor may not look into the job's processes, so it cannot tell whether the port is the job's;"
                        + " it must run as their user, or as root with CAP_SYS_PTRACE",
                denied);
    }

    /** What some processes have open. */
    private static final class HeldSockets {

        private final Set<String> names = new HashSet<>();
        private @Nullable AccessDeniedException denied;

        HeldSockets(List<Path> processes) {
            for (Path process : processes) {
                try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
                    descriptors.forEach(this::add);
                } catch (AccessDeniedException refusal) {
                    denied = refusal;
                } catch (IOException | UncheckedIOException ended) {
                    // The process has ended since it was listed.
                }
            }
        }

        boolean has(ListeningSockets.Listener listener) {
            return names.contains(listener.name());
        }

        private void add(Path descriptor) {
            try {
                names.add(Files.readSymbolicLink(descriptor).toString());
            } catch (AccessDeniedException refusal) {
                denied = refusal;
            } catch (IOException closed) {
                // The descriptor was closed since it was listed.
            }
        }
    }
}
