package dev.weft.executor.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.tunnel.TunnelSocket;
import dev.weft.executor.container.ContainerExec;
import dev.weft.executor.container.Containers;
import dev.weft.executor.work.RunningExec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.core.io.ClassPathResource;

/**
 * A port of a container that has a network of its own, where every listener is the job's. Its loopback cannot be reached
 * from outside, so each connection goes through a small relay that the engine runs inside. That needs no published port,
 * and no executor that is root.
 *
 * @param attempt the attempt's folder
 * @param pid the host's pid of the container's first process
 */
record ContainerNetworkPort(int port, Containers containers, Path attempt, long pid) implements JobPort {

    private static final int MAX_ERROR_BYTES = 300;

    @Override
    public TunnelSocket connect(Consumer<String> notes) throws IOException, InterruptedException {
        ListeningSockets listening = ListeningSockets.seenBy(Path.of("/proc/" + pid));
        List<InetAddress> addresses = listening.addresses(port);
        if (addresses.isEmpty()) {
            throw NotListening.on(
                    port,
                    listening.all().stream()
                            .map(ListeningSockets.Listener::port)
                            .distinct()
                            .sorted()
                            .toList());
        }
        List<String> command = new ArrayList<>(List.of("sh", "-c", script(), "weft-relay", String.valueOf(port)));
        // A socket on :: may or may not take IPv4, so the relay is given both loopback addresses.
        addresses.stream().limit(2).map(InetAddress::getHostAddress).forEach(command::add);
        return new Relay(new ContainerExec(containers, attempt, new ExecRequest(command, null, null)), notes);
    }

    static String script() throws IOException {
        return new ClassPathResource("relay.sh", ContainerNetworkPort.class).getContentAsString(UTF_8);
    }

    private record Relay(RunningExec exec, Consumer<String> notes) implements TunnelSocket {

        @Override
        public OutputStream output() {
            return exec.input();
        }

        @Override
        public void copyInput(OutputStream to) throws IOException, InterruptedException {
            var errors = new ByteArrayOutputStream() {
                @Override
                public synchronized void write(byte[] bytes, int from, int length) {
                    super.write(bytes, from, Math.min(length, MAX_ERROR_BYTES - size()));
                }
            };
            int code = exec.copyOutput(to, errors);
            if (code != 0) {
                String message = errors.toString(UTF_8).strip().replaceAll("\\p{Cc}+", " ");
                if (!message.isEmpty()) {
                    notes.accept("the relay in the container failed: " + message);
                }
                throw new IOException("the relay exited with " + code);
            }
        }

        @Override
        public void close(boolean whole) throws InterruptedException {
            exec.kill();
        }
    }
}
