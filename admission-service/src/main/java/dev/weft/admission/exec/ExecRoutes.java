package dev.weft.admission.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URLEncoder;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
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
    private static final String ON_A_HOST = HostProtocol.QUERY_ROOT + "exec/";

    private final StoredJobs jobs;
    private final HostCalls hosts;

    ExecRoutes(StoredJobs jobs, HostCalls hosts) {
        this.jobs = jobs;
        this.hosts = hosts;
    }

    @PostMapping("/v1/jobs/{id}/exec")
    ResponseEntity<byte[]> open(@PathVariable String id, HttpServletRequest request) throws IOException {
        ExecRequest exec = Bodies.record(request, ExecRequest.class);
        QueryRules.allowOnly(request);
        JobView job = jobs.get(id);
        Attempt attempt = job.attempts().stream()
                .filter(any -> any.startedAt() != null && any.endedAt() == null)
                .findFirst()
                .orElseThrow(() -> new ApiException(
                        HttpStatus.CONFLICT,
                        "not_running",
                        id + " has no running attempt: its state is "
                                + job.state().wireName()));
        String host = requireNonNullElse(exec.host(), attempt.hosts().get(0));
        if (!attempt.hosts().contains(host)) {
            throw ApiException.invalid(
                    "host", "must be one of " + String.join(", ", attempt.hosts()) + ", not \"" + host + "\"");
        }
        Caller caller = Caller.of(request);
        if (!caller.isAdmin() && jobs.isAdmins(id)) {
            throw ApiException.forbidden(
                    "the job " + id + " runs with an admin's rights, so only an admin may enter it");
        }
        String query =
                "?host=" + host + "&attempt=" + attempt.number() + "&user=" + URLEncoder.encode(caller.user(), UTF_8);
        return hosts.call(caller, host, HttpMethod.POST, ON_A_HOST + job.id() + query, exec);
    }

    @PostMapping("/v1/jobs/{id}/exec/{session}/input")
    ResponseEntity<byte[]> write(@PathVariable String id, @PathVariable String session, HttpServletRequest request)
            throws IOException {
        String target = path(id, session) + "/input";
        ExecInput input = Bodies.record(request, ExecInput.class);
        QueryRules.allowOnly(request);
        return hosts.call(Caller.of(request), ExecSession.hostOf(session), HttpMethod.POST, target, input);
    }

    @GetMapping("/v1/jobs/{id}/exec/{session}/output")
    ResponseEntity<byte[]> read(
            @PathVariable String id,
            @PathVariable String session,
            @RequestParam(defaultValue = "0") int sequence,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "sequence");
        return hosts.call(
                Caller.of(request),
                ExecSession.hostOf(session),
                HttpMethod.GET,
                path(id, session) + "/output?sequence=" + sequence,
                null);
    }

    @DeleteMapping("/v1/jobs/{id}/exec/{session}")
    ResponseEntity<byte[]> end(@PathVariable String id, @PathVariable String session, HttpServletRequest request) {
        return hosts.call(Caller.of(request), ExecSession.hostOf(session), HttpMethod.DELETE, path(id, session), null);
    }

    /** The caller's text becomes part of an address, so it must be one plain step that names a host of the job. */
    private String path(String id, String session) {
        JobView job = jobs.get(id);
        if (!session.matches("[\\w.-]+")
                || job.attempts().stream()
                        .noneMatch(attempt -> attempt.hosts().contains(ExecSession.hostOf(session)))) {
            throw new ApiException(HttpStatus.NOT_FOUND, "no_such_session", id + " has no such session");
        }
        return ON_A_HOST + job.id() + "/" + session;
    }
}
