package dev.weft.admission.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.files.JobFile;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.FairLimit;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** A job's files. Like every route below a job's own, these are for its owner and for admins. */
@RestController
class JobFileRoutes {

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** Each holds a piece of a file in memory. */
    private static final int MAX_CALLS = 16;

    private final StoredJobs jobs;
    private final Fleet fleet;
    private final RestClient http;
    private final FairLimit calls = new FairLimit(MAX_CALLS);

    JobFileRoutes(StoredJobs jobs, Fleet fleet, InnerTokens tokens) {
        this.jobs = jobs;
        this.fleet = fleet;
        this.http = InnerClient.create(tokens.hosts(), TIMEOUT);
    }

    @GetMapping("/v1/jobs/{id}/files")
    void list(
            @PathVariable String id,
            @RequestParam(required = false) @Nullable Integer attempt,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        QueryRules.allowOnly(request, "path", "attempt", "host", "cursor");
        String query = "?cursor=" + URLEncoder.encode(cursor, UTF_8);
        ask(attempt(id, attempt, request), id, query, MediaType.APPLICATION_JSON_VALUE, request, response);
    }

    @GetMapping("/v1/jobs/{id}/files/content")
    void read(
            @PathVariable String id,
            @RequestParam(required = false) @Nullable Integer attempt,
            @RequestParam(defaultValue = "0") long offset,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        QueryRules.allowOnly(request, "path", "attempt", "host", "offset");
        if (offset < 0) {
            throw ApiException.invalid("offset", "must not be negative");
        }
        String query = "/content?offset=" + offset;
        ask(attempt(id, attempt, request), id, query, MediaType.APPLICATION_OCTET_STREAM_VALUE, request, response);
    }

    private Attempt attempt(String id, @Nullable Integer number, HttpServletRequest request) {
        JobView job = jobs.get(id);
        if (!Caller.of(request).isAdmin() && jobs.isAdmins(id)) {
            throw ApiException.forbidden(
                    "the job " + id + " runs with an admin's rights, so only an admin may read its files");
        }
        if (job.array() != null && job.array().index() == null) {
            throw new ApiException(HttpStatus.CONFLICT, "not_started", id + " is an array: name one of its jobs");
        }
        return job.attempts().stream()
                .filter(attempt -> attempt.startedAt() != null && (number == null || attempt.number() == number))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new ApiException(
                        HttpStatus.CONFLICT,
                        "not_started",
                        (number == null ? id : "attempt " + number + " of " + id)
                                + " has not started, so it has no files"));
    }

    /** The reply is read whole, so that a slow reader ties up nothing on the host, and half a piece never looks whole. */
    private void ask(
            Attempt attempt,
            String id,
            String query,
            String contentType,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        String host =
                requireNonNullElse(request.getParameter("host"), attempt.hosts().get(0));
        if (!attempt.hosts().contains(host)) {
            throw ApiException.invalid(
                    "host", "must be one of " + String.join(", ", attempt.hosts()) + ", not \"" + host + "\"");
        }
        URI target = URI.create(fleet.url(host).orElseThrow(() -> gone(host)) + HostProtocol.QUERY_ROOT
                + "files/" + host + "/" + id + "/" + attempt.number() + query
                + "&path=" + URLEncoder.encode(requireNonNullElse(request.getParameter("path"), ""), UTF_8));
        FairLimit.Slot slot = calls.take(Caller.of(request), Names.RATE_LIMITED, "reads of files");
        try (slot) {
            byte[] body = http.get()
                    .uri(target)
                    .exchangeForRequiredValue((sent, reply) -> body(host, reply, contentType, response), false);
            response.setContentLength(body.length);
            response.getOutputStream().write(body);
        } catch (RestClientException down) {
            throw silent(host);
        }
    }

    private static byte[] body(String host, ClientHttpResponse reply, String contentType, HttpServletResponse response)
            throws IOException {
        try (InputStream body = reply.getBody()) {
            HttpStatusCode status = reply.getStatusCode();
            // A 401 is about the services' token, and must not be blamed on the caller's.
            if (status.is5xxServerError() || status.isSameCodeAs(HttpStatus.UNAUTHORIZED)) {
                throw silent(host);
            }
            response.setStatus(status.value());
            response.setContentType(status.isError() ? MediaType.APPLICATION_PROBLEM_JSON_VALUE : contentType);
            return body.readNBytes(JobFile.PIECE_BYTES);
        }
    }

    private static ApiException silent(String host) {
        return ApiException.unavailable("host " + host + " does not answer");
    }

    private static ApiException gone(String host) {
        return new ApiException(HttpStatus.NOT_FOUND, "no_such_file", "host " + host + " has left, with its files");
    }
}
