package dev.weft.admission.logs;

import dev.weft.admission.fleet.Fleet;
import dev.weft.admission.jobs.JobManagers;
import dev.weft.admission.jobs.StoredJobs;
import dev.weft.admission.services.ServiceUpdates;
import dev.weft.admission.services.StoredReplicas;
import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.FairLimit;
import dev.weft.platform.web.HangUpDetector;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The logs of jobs and of services. */
@RestController
class LogRoutes {
    private static final Duration HOST_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration FOLLOW_INTERVAL = Duration.ofMillis(200);
    /** Each reader keeps one of the server's threads. The rest of them are for the other routes. */
    private static final int MAX_READERS = 500;

    /**
     * Each poll costs a query and a call to a host, so a user with more followers than this has each polled less often.
     */
    private static final int PROMPT_FOLLOWERS = 20;

    private final StoredJobs jobs;
    private final JobManagers managers;
    private final ServiceUpdates services;
    private final StoredReplicas replicas;
    private final Fleet fleet;
    private final RestClient http;
    private final FairLimit readers = new FairLimit(MAX_READERS);

    LogRoutes(
            StoredJobs jobs,
            JobManagers managers,
            ServiceUpdates services,
            StoredReplicas replicas,
            Fleet fleet,
            InnerTokens tokens) {
        this.services = services;
        this.replicas = replicas;
        this.jobs = jobs;
        this.managers = managers;
        this.fleet = fleet;
        this.http = InnerClient.create(tokens.hosts(), HOST_TIMEOUT);
    }

    @GetMapping("/v1/jobs/{id}/logs")
    void logs(
            @PathVariable String id,
            @RequestParam(defaultValue = "false") boolean follow,
            @RequestParam(required = false) @Nullable Integer attempt,
            @RequestParam(required = false) @Nullable String host,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        QueryRules.allowOnly(request, "follow", "attempt", "host");
        JobView job = jobs.get(id);
        if (job.standsForArray()) {
            throw new ApiException(
                    HttpStatus.UNPROCESSABLE_CONTENT,
                    "is_array",
                    id + " is an array; name one of its jobs, such as " + id + "_0");
        }
        var stream = new JobLogs(jobs, id, attempt, host, chosen -> logsOf(id, chosen, host));
        position(request).ifPresent(stream::resumeAt);
        Caller caller = Caller.of(request);
        // A job keeps its owner, but one that names several queues may go to another while it is followed.
        Runnable checkReader =
                caller.actsFor(job.user()) ? () -> {} : () -> managers.check(caller, jobs.get(id), response);
        send(stream, follow, checkReader, request, response);
    }

    @GetMapping("/v1/services/{name}/logs")
    void serviceLogs(
            @PathVariable String name,
            @RequestParam(defaultValue = "false") boolean follow,
            @RequestParam(required = false) @Nullable String replica,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        QueryRules.allowOnly(request, "follow", "replica");
        long since = services.createdIn(name, Caller.of(request));
        var logs = new ReplicaLogs(
                () -> replica != null
                        ? List.of(replicas.of(name, since, replica))
                        : services.exists(name, since) ? replicas.latest(name, since) : List.of(),
                () -> replica == null && services.exists(name, since),
                chosen -> new HostLog(
                        http,
                        fleet,
                        chosen.replica(),
                        chosen.attempt(),
                        chosen.attempt().hosts().get(0),
                        replica == null ? chosen.replica() : null));
        position(request)
                .ifPresent(from -> logs.resumeAt(from, number -> replicas.of(name, since, name + "." + number)));
        send(logs, follow, () -> {}, request, response);
    }

    private static Optional<String> position(HttpServletRequest request) {
        return Optional.ofNullable(request.getHeader(LogProtocol.FROM_HEADER))
                .filter(from -> !from.equals(LogProtocol.START));
    }

    private void send(
            LogSource source,
            boolean follow,
            Runnable checkReader,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        Caller caller = Caller.of(request);
        FairLimit.Slot slot = readers.take(caller, LogProtocol.TOO_MANY_FOLLOWERS, "logs");
        try (slot;
                var watch = new HangUpDetector(request)) {
            var out = new LogReply(response, source, request.getHeader(LogProtocol.FROM_HEADER) != null, checkReader);
            while (source.copyTo(out, follow)) {
                out.flush();
                if (watch.callerHasLeft()) {
                    return;
                }
                Thread.sleep(FOLLOW_INTERVAL.toMillis()
                        * Math.max(PROMPT_FOLLOWERS, readers.heldBy(caller))
                        / PROMPT_FOLLOWERS);
            }
            out.end();
        }
    }

    private List<HostLog> logsOf(String jobId, Attempt attempt, @Nullable String only) {
        List<String> hosts = attempt.hosts().stream()
                .filter(host -> only == null || host.equals(only))
                .toList();
        return hosts.stream()
                .map(host -> new HostLog(http, fleet, jobId, attempt, host, hosts.size() > 1 ? host : null))
                .toList();
    }
}
