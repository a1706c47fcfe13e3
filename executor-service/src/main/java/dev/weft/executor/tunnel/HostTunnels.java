package dev.weft.executor.tunnel;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecSession;
import dev.weft.contracts.tunnel.HostTunnelRequest;
import dev.weft.contracts.tunnel.TunnelView;
import dev.weft.executor.container.Containers;
import dev.weft.executor.container.RunningContainers;
import dev.weft.executor.container.engine.ContainerState;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.exec.HostExecSessions;
import dev.weft.executor.linux.ProcessIdentity;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.space.ProcessTree;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.FairLimit;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;

/** The open tunnels of one executor. They are sessions like those of {@code weft exec}, with limits of their own. */
public final class HostTunnels implements AutoCloseable {

    /** For all users. Each connection takes two threads and a window's worth of memory. */
    private static final int MAX_CONNECTIONS = 512;

    private final ExecutorFolders data;
    private final Containers containers;
    private final HostExecSessions sessions;
    private final FairLimit connections = new FairLimit(MAX_CONNECTIONS);

    public HostTunnels(ExecutorFolders data, Containers containers) {
        this.data = data;
        this.containers = containers;
        this.sessions = new HostExecSessions(data, containers, HostExecSessions.CALLER_GONE_AFTER);
    }

    public TunnelView open(String user, String host, AttemptId attempt, HostTunnelRequest request)
            throws InterruptedException {
        JobPort port;
        try {
            port = find(host, attempt, request);
        } catch (IOException gone) {
            throw new ApiException(HttpStatus.CONFLICT, "not_running", String.valueOf(gone.getMessage()));
        }
        var owner = new Caller(user, Role.USER, null);
        ExecSession session = sessions.openFor(
                user,
                host,
                attempt,
                () -> new HostTunnel(port, () -> connections.take(owner), () -> sessions.isRunning(host, attempt)));
        return new TunnelView(session.id(), host, port instanceof SharedNetworkPort ? TunnelView.ownNetwork() : null);
    }

    public HostExecSessions sessions() {
        return sessions;
    }

    @Override
    public void close() {
        sessions.close();
    }

    private JobPort find(String host, AttemptId attempt, HostTunnelRequest request)
            throws IOException, InterruptedException {
        if (!sessions.isRunning(host, attempt)) {
            throw new IOException(attempt.jobId() + " is not running on host " + host);
        }
        var folder = new AttemptFolder(data, host, attempt);
        Path path = folder.path();
        if (folder.startedAt().isPresent()) {
            return new SharedNetworkPort(request, path, () -> processesOf(path));
        }
        ContainerState container = RunningContainers.inspect(containers, path);
        return container.hostNetwork()
                ? new SharedNetworkPort(request, path, SharedNetworkPort.Processes.inNamespaceOf(container.pid()))
                : new ContainerNetworkPort(request.port(), containers, path, container.pid());
    }

    private static List<Path> processesOf(Path attempt) throws IOException {
        Optional<ProcessIdentity> sandbox =
                ProcessIdentity.fromLink(attempt.resolve("sandbox")).filter(ProcessIdentity::isAlive);
        if (sandbox.isPresent()) {
            return SharedNetworkPort.Processes.inNamespaceOf(sandbox.get().pid())
                    .list();
        }
        return new ProcessTree(List.of(attempt))
                .ofProcessJob(attempt).stream()
                        .map(pid -> Path.of("/proc/" + pid))
                        .toList();
    }
}
