package dev.weft.admission.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.exec.ExecInput;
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
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;

/** Passes the calls of one kind of session to the job's host. Commands and tunnels travel alike, in numbered pieces. */
final class SessionCalls {

    private final StoredJobs jobs;
    private final HostCalls hosts;
    private final String root;

    /** @param kind the step that names these sessions in a host's routes */
    SessionCalls(StoredJobs jobs, HostCalls hosts, String kind) {
        this.jobs = jobs;
        this.hosts = hosts;
        this.root = HostProtocol.QUERY_ROOT + kind + "/";
    }

    /** @param namedHost null for the job's first */
    ResponseEntity<byte[]> open(Caller caller, JobView job, @Nullable String namedHost, Object body) {
        Attempt attempt = job.attempts().stream()
                .filter(any -> any.startedAt() != null && any.endedAt() == null)
                .findFirst()
                .orElseThrow(() -> new ApiException(
                        HttpStatus.CONFLICT,
                        "not_running",
                        job.id() + " has no running attempt: its state is "
                                + job.state().wireName()));
        String host = requireNonNullElse(namedHost, attempt.hosts().get(0));
        if (!attempt.hosts().contains(host)) {
            throw ApiException.invalid(
                    "host", "must be one of " + String.join(", ", attempt.hosts()) + ", not \"" + host + "\"");
        }
        if (!caller.isAdmin() && jobs.isAdmins(job.id())) {
            throw ApiException.forbidden(
                    "the job " + job.id() + " runs with an admin's rights, so only an admin may enter it");
        }
        String query =
                "?host=" + host + "&attempt=" + attempt.number() + "&user=" + URLEncoder.encode(caller.user(), UTF_8);
        return hosts.call(caller, host, HttpMethod.POST, root + job.id() + query, body);
    }

    ResponseEntity<byte[]> write(JobView job, String session, HttpServletRequest request) throws IOException {
        String target = path(job, session) + "/input";
        ExecInput input = Bodies.record(request, ExecInput.class);
        QueryRules.allowOnly(request);
        return hosts.call(Caller.of(request), ExecSession.hostOf(session), HttpMethod.POST, target, input);
    }

    ResponseEntity<byte[]> read(JobView job, String session, int sequence, HttpServletRequest request) {
        QueryRules.allowOnly(request, "sequence");
        String target = path(job, session) + "/output?sequence=" + sequence;
        return hosts.call(Caller.of(request), ExecSession.hostOf(session), HttpMethod.GET, target, null);
    }

    ResponseEntity<byte[]> end(JobView job, String session, HttpServletRequest request) {
        return hosts.call(Caller.of(request), ExecSession.hostOf(session), HttpMethod.DELETE, path(job, session), null);
    }

    /** The caller's text becomes part of an address, so it must be one plain step that names a host of the job. */
    private String path(JobView job, String session) {
        if (!session.matches("[\\w.-]+")
                || job.attempts().stream()
                        .noneMatch(attempt -> attempt.hosts().contains(ExecSession.hostOf(session)))) {
            throw new ApiException(HttpStatus.NOT_FOUND, "no_such_session", job.id() + " has no such session");
        }
        return root + job.id() + "/" + session;
    }
}
