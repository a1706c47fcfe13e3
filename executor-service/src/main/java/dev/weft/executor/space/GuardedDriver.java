package dev.weft.executor.space;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.disk.ExecutorFolders;
import dev.weft.executor.work.Driver;
import dev.weft.executor.work.LaunchPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Registers one host's attempts with the {@link DiskGuard}, and stops those that it blames. It is not thread-safe. */
final class GuardedDriver implements Driver {
    private static final Duration RECHECK_CONCLUDING = Duration.ofMillis(50);

    private record PendingEnd(@Nullable Instant startedAt, CompletableFuture<End> end) {}

    private final Driver driver;
    private final DiskGuard guard;
    private final String host;
    private final Runnable onChange;
    private final Map<AttemptId, WatchedAttempt> watched = new HashMap<>();

    /**
     * Ended attempts whose files are still being freed. They count as running, so that the job's next attempt does not
     * start meanwhile.
     */
    private final Map<AttemptId, PendingEnd> concluding = new HashMap<>();

    GuardedDriver(Driver driver, DiskGuard guard, String host, Runnable onChange) {
        this.driver = driver;
        this.guard = guard;
        this.host = host;
        this.onChange = onChange;
    }

    @Override
    public Status status(AttemptId id) {
        PendingEnd ending = concluding.get(id);
        if (ending != null) {
            return statusOf(id, ending);
        }
        Status status = driver.status(id);
        if (status instanceof Running && watch(id).overuse != null) {
            driver.stop(id, Outcome.FAILED);
            driver.signal(id, "KILL");
        }
        WatchedAttempt attempt = watched.get(id);
        if (attempt != null && status instanceof Ended ended) {
            CompletableFuture<End> end = ended.startedAt() == null
                    ? CompletableFuture.completedFuture(ended.end())
                    : guard.conclude(attempt, host, ended.end());
            return statusOf(id, new PendingEnd(ended.startedAt(), end));
        }
        return status;
    }

    private Status statusOf(AttemptId id, PendingEnd ending) {
        if (!ending.end().isDone()) {
            concluding.put(id, ending);
            return new Running(ending.startedAt(), RECHECK_CONCLUDING);
        }
        concluding.remove(id);
        watched.remove(id);
        guard.forget(id, host);
        return new Ended(ending.startedAt(), ending.end().join());
    }

    @Override
    public void start(LaunchPlan launch) {
        AttemptId id = launch.assignment().id();
        if (ExecutorFolders.isSafe(id)) {
            watched.computeIfAbsent(id, first -> guard.watchFromStart(launch, onChange));
        }
        driver.start(launch);
    }

    private WatchedAttempt watch(AttemptId id) {
        return watched.computeIfAbsent(id, first -> guard.adopt(id, host, onChange));
    }

    @Override
    public Set<DriverKind> kinds() {
        return driver.kinds();
    }

    @Override
    public void stop(AttemptId id, Outcome outcome) {
        driver.stop(id, outcome);
    }

    @Override
    public void signal(AttemptId id, String signal) {
        driver.signal(id, signal);
    }

    @Override
    public void changeTimeLimit(AttemptId id, TimeLimit limit) {
        driver.changeTimeLimit(id, limit);
    }

    @Override
    public Optional<TimeLimit> timeLimit(AttemptId id) {
        return driver.timeLimit(id);
    }

    @Override
    public OptionalLong unloggedOutput(AttemptId id) {
        return driver.unloggedOutput(id);
    }

    @Override
    public void withdraw(AttemptId id, End end) {
        driver.withdraw(id, end);
    }
}
