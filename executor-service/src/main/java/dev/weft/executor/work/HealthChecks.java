package dev.weft.executor.work;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.Health;
import dev.weft.contracts.bus.HostReport.Work;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatusCode;

/** Checks the health of one host's replicas, at the address by which gateways reach them. It is thread-safe. */
@SuppressWarnings("FutureReturnValueIgnored") // Each check records its own failure, and schedules the next.
public final class HealthChecks {
    private static final Duration WHILE_HEALTHY = Duration.ofSeconds(2);

    /** Shorter, because a replica that has loaded gets no requests until a check has passed. */
    private static final Duration UNTIL_HEALTHY = Duration.ofMillis(300);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** A busy server may miss a check, so only this many failures in a row are reported. */
    private static final int FAILURES_BEFORE_UNHEALTHY = 3;

    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final Map<AttemptId, Check> checks = new ConcurrentHashMap<>();
    private final ScheduledExecutorService threads;
    private final Runnable onChange;

    public HealthChecks(ScheduledExecutorService threads, Runnable onChange) {
        this.threads = threads;
        this.onChange = onChange;
    }

    /** Starts checking the replicas among {@code running}, and stops checking any others. */
    public synchronized void follow(List<Assignment> running) {
        checks.keySet().retainAll(running.stream().map(Assignment::id).collect(Collectors.toSet()));
        for (Assignment assignment : running) {
            if (assignment.serving() != null && !checks.containsKey(assignment.id())) {
                var check = new Check(
                        assignment.id(),
                        assignment.rendezvous().url(),
                        assignment.serving().healthPath());
                checks.put(assignment.id(), check);
                threads.execute(check::send);
            }
        }
    }

    /**
     * An adopted replica has no health until it has been checked, so an executor's restart does not take it out of use.
     */
    public Work withHealth(Work work) {
        Check check = checks.get(work.id());
        return check == null ? work : work.with(check.health);
    }

    /** The checks of one replica, which run one at a time. */
    private final class Check {
        private final AttemptId id;
        private final String url;
        private final @Nullable String path;
        private volatile @Nullable Health health;
        private int failures;

        Check(AttemptId id, String url, @Nullable String path) {
            this.id = id;
            this.url = url;
            this.path = path;
        }

        private void send() {
            if (checks.get(id) != this) {
                return;
            }
            try {
                HttpRequest request = HttpRequest.newBuilder(URI.create(url + requireNonNullElse(path, "/")))
                        .timeout(TIMEOUT)
                        .build();
                // Do not read the body: the status is enough, and a body may never end.
                HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofInputStream())
                        .whenCompleteAsync(
                                (reply, failure) ->
                                        recordResult(failure == null ? failureOf(reply) : describe(failure)),
                                threads);
            } catch (IllegalArgumentException badAddress) {
                recordResult(describe(badAddress));
            }
        }

        private @Nullable String failureOf(HttpResponse<InputStream> reply) {
            try {
                reply.body().close();
            } catch (IOException broken) {
                return describe(broken);
            }
            HttpStatusCode status = HttpStatusCode.valueOf(reply.statusCode());
            return (path == null ? !status.is5xxServerError() : status.is2xxSuccessful())
                    ? null
                    : "gives " + status.value();
        }

        private String describe(Throwable failure) {
            Throwable cause =
                    failure instanceof CompletionException ? requireNonNullElse(failure.getCause(), failure) : failure;
            if (cause instanceof ConnectException) {
                return "finds nothing listening";
            }
            return cause instanceof HttpTimeoutException
                    ? "gets no reply in " + TIMEOUT.toSeconds() + " s"
                    : "fails: " + cause.getMessage();
        }

        private void recordResult(@Nullable String failure) {
            failures = failure == null ? 0 : Math.min(failures + 1, FAILURES_BEFORE_UNHEALTHY);
            var result =
                    new Health(failure == null ? null : "GET " + url + requireNonNullElse(path, "/") + " " + failure);
            if ((failure == null || failures == FAILURES_BEFORE_UNHEALTHY) && !result.equals(health)) {
                health = result;
                onChange.run();
            }
            Health now = health;
            Duration pause = now != null && now.failure() == null ? WHILE_HEALTHY : UNTIL_HEALTHY;
            threads.schedule(this::send, pause.toMillis(), TimeUnit.MILLISECONDS);
        }
    }
}
