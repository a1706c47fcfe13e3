package dev.weft.admission.exec;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.tunnel.HostTunnelRequest;
import dev.weft.contracts.tunnel.TunnelRequest;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Tunnels to a job's ports. Unlike the other routes below a job's own, these refuse an admin who is not its owner. */
@RestController
class TunnelRoutes {

    private final StoredJobs jobs;
    private final SessionCalls sessions;

    TunnelRoutes(StoredJobs jobs, HostCalls hosts) {
        this.jobs = jobs;
        this.sessions = new SessionCalls(jobs, hosts, "tunnels");
    }

    @PostMapping("/v1/jobs/{id}/tunnels")
    ResponseEntity<byte[]> open(@PathVariable String id, HttpServletRequest request) throws IOException {
        TunnelRequest tunnel = Bodies.record(request, TunnelRequest.class);
        QueryRules.allowOnly(request);
        JobView job = owned(id, request);
        List<Integer> ports = job.spec().ports();
        if (!ports.contains(tunnel.port())) {
            throw ApiException.invalid(
                    "port",
                    "%d is not among the ports of %s, which has %s: submit it with --ports %1$d"
                            .formatted(tunnel.port(), job.id(), ports.isEmpty() ? "none" : ports));
        }
        ResponseEntity<byte[]> reply =
                sessions.open(Caller.of(request), job, tunnel.host(), new HostTunnelRequest(tunnel.port(), ports));
        // A host that has this route never answers it with 404.
        if (reply.getStatusCode().isSameCodeAs(HttpStatus.NOT_FOUND)) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "executor_too_old",
                    "the executor on the host of " + job.id()
                            + " is too old to forward ports: ask an admin to upgrade it, which leaves the job running");
        }
        return reply;
    }

    @PostMapping("/v1/jobs/{id}/tunnels/{session}/input")
    ResponseEntity<byte[]> write(@PathVariable String id, @PathVariable String session, HttpServletRequest request)
            throws IOException {
        return sessions.write(owned(id, request), session, request);
    }

    @GetMapping("/v1/jobs/{id}/tunnels/{session}/output")
    ResponseEntity<byte[]> read(
            @PathVariable String id,
            @PathVariable String session,
            @RequestParam(defaultValue = "0") int sequence,
            HttpServletRequest request) {
        return sessions.read(owned(id, request), session, sequence, request);
    }

    @DeleteMapping("/v1/jobs/{id}/tunnels/{session}")
    ResponseEntity<byte[]> end(@PathVariable String id, @PathVariable String session, HttpServletRequest request) {
        return sessions.end(owned(id, request), session, request);
    }

    private JobView owned(String id, HttpServletRequest request) {
        JobView job = jobs.get(id);
        if (!Caller.of(request).user().equals(job.user())) {
            throw ApiException.forbidden("only " + job.user() + ", who owns the job " + id + ", may forward its ports");
        }
        return job;
    }
}
