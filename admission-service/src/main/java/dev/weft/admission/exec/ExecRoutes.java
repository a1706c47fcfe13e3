package dev.weft.admission.exec;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Commands inside a running job. Like every route below a job's own, these are for its owner and for admins. */
@RestController
class ExecRoutes {

    private final StoredJobs jobs;
    private final SessionCalls sessions;

    ExecRoutes(StoredJobs jobs, HostCalls hosts) {
        this.jobs = jobs;
        this.sessions = new SessionCalls(jobs, hosts, "exec");
    }

    @PostMapping("/v1/jobs/{id}/exec")
    ResponseEntity<byte[]> open(@PathVariable String id, HttpServletRequest request) throws IOException {
        ExecRequest exec = Bodies.record(request, ExecRequest.class);
        QueryRules.allowOnly(request);
        return sessions.open(Caller.of(request), jobs.get(id), exec.host(), exec);
    }

    @PostMapping("/v1/jobs/{id}/exec/{session}/input")
    ResponseEntity<byte[]> write(@PathVariable String id, @PathVariable String session, HttpServletRequest request)
            throws IOException {
        return sessions.write(jobs.get(id), session, request);
    }

    @GetMapping("/v1/jobs/{id}/exec/{session}/output")
    ResponseEntity<byte[]> read(
            @PathVariable String id,
            @PathVariable String session,
            @RequestParam(defaultValue = "0") int sequence,
            HttpServletRequest request) {
        return sessions.read(jobs.get(id), session, sequence, request);
    }

    @DeleteMapping("/v1/jobs/{id}/exec/{session}")
    ResponseEntity<byte[]> end(@PathVariable String id, @PathVariable String session, HttpServletRequest request) {
        return sessions.end(jobs.get(id), session, request);
    }
}
