package dev.weft.executor.tunnel;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.contracts.tunnel.HostTunnelRequest;
import dev.weft.contracts.tunnel.TunnelView;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.hosts.ManagedHosts;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes of tunnels. Only admission calls them, after it has checked the owner and the port. */
@RestController
@RequestMapping("/internal/tunnels/{jobId}")
class HostTunnelRoutes implements AutoCloseable {

    private final HostTunnels tunnels;

    HostTunnelRoutes(ExecutorFolders data, ManagedHosts hosts) {
        this.tunnels = new HostTunnels(data, hosts.containers());
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    TunnelView open(
            @PathVariable String jobId,
            @RequestParam String host,
            @RequestParam int attempt,
            @RequestParam String user,
            @RequestBody HostTunnelRequest request)
            throws InterruptedException {
        return tunnels.open(user, host, new AttemptId(jobId, attempt), request);
    }

    @PostMapping("/{id}/input")
    ExecInput.Receipt write(@PathVariable String jobId, @PathVariable String id, @RequestBody ExecInput piece)
            throws InterruptedException {
        return tunnels.sessions().find(jobId, id).write(piece);
    }

    @GetMapping("/{id}/output")
    ExecOutput read(@PathVariable String jobId, @PathVariable String id, @RequestParam int sequence)
            throws InterruptedException {
        return tunnels.sessions().find(jobId, id).read(sequence);
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void end(@PathVariable String jobId, @PathVariable String id) {
        tunnels.sessions().end(jobId, id);
    }

    @Override
    public void close() {
        tunnels.close();
    }
}
