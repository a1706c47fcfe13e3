package dev.weft.simulation;

import static dev.weft.simulation.Invariant.A_GRANTED_TIME_LIMIT_HOLDS;

import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.bus.TimeLimitStatus;
import dev.weft.contracts.jobs.JobView;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** The time limits that the hosts enforce, beside those that the allocator has granted. */
final class ActualTimeLimits implements BackupAndRestore.Restorable {
    static final String CHANGED_WHILE_RUNNING = "a time limit that changed on two hosts";

    private final ActualAttempts attempts;
    private final Map<String, TimeLimitStatus> statuses = new HashMap<>();

    /** For each running part, by its attempt and then its host. */
    private final Map<ActualAttempt, Map<String, TimeLimit>> enforced = new LinkedHashMap<>();

    /** What was last granted to a running attempt. Unlike the statuses, this outlasts a restore. */
    private final Map<ActualAttempt, TimeLimitStatus> granted = new HashMap<>();

    /** The latest request for each limit. No two have the same length, unless they remove the limit. */
    private final Map<TimeLimit, Long> requests = new HashMap<>();

    private boolean anyChangedOnTwoHosts;

    ActualTimeLimits(ActualAttempts attempts) {
        this.attempts = attempts;
    }

    @Override
    public Runnable save() {
        return SimulatedPoolStore.saveTable(statuses);
    }

    void requested(long request, TimeLimit limit) {
        requests.put(limit, request);
    }

    void decided(String job, TimeLimitStatus status) {
        TimeLimitStatus before = statuses.put(job, status);
        if (status.granted() == (before == null ? 0 : before.granted())) {
            return;
        }
        enforced.forEach((actual, byHost) -> {
            if (actual.assignment.id().jobId().equals(job) && !attempts.mayBeWrittenOff(actual)) {
                A_GRANTED_TIME_LIMIT_HOLDS.require(
                        byHost.values().stream()
                                .allMatch(limit -> limit.equals(status.current())
                                        || (actual.beforeRestore && isLater(limit, status))),
                        () -> status + " is said of " + actual + ", whose hosts enforce " + byHost);
                granted.put(actual, status);
                anyChangedOnTwoHosts |= byHost.size() > 1;
            }
        });
    }

    /** The part has started with the limit, or has taken it. */
    void enforces(String host, ActualAttempt actual, TimeLimit limit) {
        enforced.computeIfAbsent(actual, first -> new TreeMap<>()).put(host, limit);
        TimeLimitStatus status = actual.beforeRestore
                ? granted.get(actual)
                : statuses.get(actual.assignment.id().jobId());
        A_GRANTED_TIME_LIMIT_HOLDS.require(
                status == null
                        || limit.equals(status.current())
                        || (actual.beforeRestore ? isLater(limit, status) : limit.equals(status.wanted()))
                        || attempts.mayBeWrittenOff(actual),
                () -> host + " enforces " + limit + " for " + actual + ", which has " + status);
    }

    private boolean isLater(TimeLimit limit, TimeLimitStatus status) {
        return requests.getOrDefault(limit, 0L) > status.granted();
    }

    void ended(String host, ActualAttempt actual) {
        enforced.computeIfPresent(actual, (attempt, byHost) -> {
            byHost.remove(host);
            return byHost.isEmpty() ? null : byHost;
        });
    }

    void checkEndedJob(JobView job) {
        TimeLimitStatus status = statuses.get(job.id());
        A_GRANTED_TIME_LIMIT_HOLDS.require(
                status == null || status.current().equals(TimeLimit.of(job.spec())),
                () -> job + " should show " + status);
    }

    boolean anyChangedOnTwoHosts() {
        return anyChangedOnTwoHosts;
    }
}
