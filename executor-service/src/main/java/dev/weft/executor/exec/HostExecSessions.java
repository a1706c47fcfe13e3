package dev.weft.executor.exec;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
import dev.weft.executor.container.ContainerDriver;
import dev.weft.executor.container.ContainerExec;
import dev.weft.executor.container.Containers;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.process.AttemptFolder;
import dev.weft.executor.process.ProcessExec;
import dev.weft.executor.work.RunningExec;
import dev.weft.platform.web.ApiException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The open exec sessions of one executor. A session ends when its job ends, its caller goes away, or the executor
 * stops.
 */
public final class HostExecSessions implements AutoCloseable {
    /** A caller that has not asked for output for this long is taken to have gone. */
    public static final Duration CALLER_GONE_AFTER = Duration.ofMinutes(1);

    private static final Logger LOG = LoggerFactory.getLogger(HostExecSessions.class);
    private static final int MAX_SESSIONS = 64;
    private static final int MAX_FOR_ONE_JOB = 8;
    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);
    private static final Duration CLOSE_LIMIT = Duration.ofSeconds(5);

    private final ExecutorFolders data;
    private final Containers containers;
    private final Duration callerGoneAfter;
    private final Map<String, HostExecSession> open = new ConcurrentHashMap<>();
    private final Map<String, String> userOfSession = new HashMap<>();
    private final ExecutorService threads;
    private final ScheduledExecutorService timer;

    @SuppressWarnings("FutureReturnValueIgnored") // The check handles its own failures, and ends with the timer.
    public HostExecSessions(ExecutorFolders data, Containers containers, Duration callerGoneAfter) {
        this.data = data;
        this.containers = containers;
        this.callerGoneAfter = callerGoneAfter;
        var factory = new CustomizableThreadFactory("weft-exec-");
        factory.setDaemon(true);
        threads = Executors.newCachedThreadPool(factory);
        timer = Executors.newSingleThreadScheduledExecutor(factory);
        timer.scheduleWithFixedDelay(() -> open.forEach(this::check), 0, CHECK_EVERY.toMillis(), TimeUnit.MILLISECONDS);
    }

    /**
     * Returns before the command has started, since an engine may be slow. A failure to start appears in the session's
     * output.
     */
    public ExecSession open(String host, AttemptId attempt, ExecRequest request) {
        return open(host, attempt, () -> start(host, attempt, request));
    }

    private synchronized ExecSession open(String host, AttemptId attempt, HostExecSession.Start start) {
        if (!isRunning(host, attempt)) {
            throw new ApiException(
                    HttpStatus.CONFLICT, "not_running", attempt.jobId() + " is not running on host " + host);
        }
        long ofThisJob = open.values().stream()
                .filter(other -> other.attempt().equals(attempt) && other.host().equals(host))
                .count();
        if (ofThisJob >= MAX_FOR_ONE_JOB || open.size() >= MAX_SESSIONS) {
            throw new ApiException(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too_many_sessions",
                    "a host takes at most " + MAX_FOR_ONE_JOB + " sessions for a job, and " + MAX_SESSIONS + " in all");
        }
        var named = ExecSession.on(host, UUID.randomUUID().toString());
        var session = new HostExecSession(host, attempt);
        open.put(named.id(), session);
        threads.execute(() -> session.run(start, threads));
        return named;
    }

    ExecSession openFor(String user, String host, AttemptId attempt, ExecRequest request) {
        return openFor(user, host, attempt, () -> start(host, attempt, request));
    }

    /** Opens a session for a user, who may hold at most half of the sessions that other users leave free. */
    public synchronized ExecSession openFor(String user, String host, AttemptId attempt, HostExecSession.Start start) {
        userOfSession.keySet().retainAll(open.keySet());
        int held = Collections.frequency(userOfSession.values(), user);
        if (held >= MAX_SESSIONS - open.size()) {
            throw new ApiException(
                    HttpStatus.TOO_MANY_REQUESTS,
                    "too_many_sessions",
                    user + " has " + held + " sessions on host " + host + ", and there is no room for more");
        }
        ExecSession session = open(host, attempt, start);
        userOfSession.put(session.id(), user);
        return session;
    }

    /** The caller was authorised for one job, so a session of any other job is not found. */
    public HostExecSession find(String jobId, String id) {
        HostExecSession session = open.get(id);
        if (session == null || !session.attempt().jobId().equals(jobId)) {
            throw new ApiException(
                    HttpStatus.NOT_FOUND,
                    "no_such_session",
                    "the session has ended: it was not read for " + callerGoneAfter.toSeconds()
                            + " s, or its host's executor has restarted");
        }
        return session;
    }

    public void end(String jobId, String id) {
        find(jobId, id).abandon();
        open.remove(id);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        open.values().forEach(HostExecSession::abandon);
        threads.shutdown();
        try {
            threads.awaitTermination(CLOSE_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        }
    }

    private RunningExec start(String host, AttemptId attempt, ExecRequest request)
            throws IOException, InterruptedException {
        var folder = new AttemptFolder(data, host, attempt);
        return folder.startedAt().isPresent()
                ? new ProcessExec(data, host, attempt, request)
                : new ContainerExec(containers, folder.path(), request);
    }

    /**
     * Ends sessions whose caller or job has gone. A job's end normally kills the commands in it, but misses one that is
     * just starting.
     */
    private void check(String id, HostExecSession session) {
        try {
            if (session.unreadFor().compareTo(callerGoneAfter) > 0) {
                open.remove(id);
                session.abandon();
            } else if (!isRunning(session.host(), session.attempt())) {
                session.kill();
            }
        } catch (UncheckedIOException failure) {
            LOG.warn("Cannot tell whether {} still runs: {}", session.attempt(), failure.toString());
        }
    }

    public boolean isRunning(String host, AttemptId attempt) {
        if (!ExecutorFolders.isSafe(host) || !ExecutorFolders.isSafe(attempt)) {
            return false;
        }
        var folder = new AttemptFolder(data, host, attempt);
        return folder.startedAt().isPresent() ? folder.isAlive() : ContainerDriver.isUnfinished(data, host, attempt);
    }
}
