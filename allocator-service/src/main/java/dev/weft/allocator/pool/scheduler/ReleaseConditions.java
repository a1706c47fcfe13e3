package dev.weft.allocator.pool.scheduler;

import dev.weft.allocator.pool.records.HeldJobIndex;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.JobId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Works out which held jobs the scheduler can plan for, and which jobs must end before each is released. The scheduler
 * assumes that a job it does not know has ended, so when a job is left out, all that wait for it are left out too.
 */
final class ReleaseConditions {
    /** These two bound a cycle's time, since it reads all that each held job waits for. */
    private static final int MAX_PER_ARRAY = 8;

    private static final int MAX_AWAITED = 256;

    private final HeldJobIndex held;

    /** For each array, its held jobs that have been looked at, in the order of their release. */
    private final Map<String, List<String>> nextOfArrays = new HashMap<>();

    private ReleaseConditions(HeldJobIndex held) {
        this.held = held;
    }

    /**
     * The held jobs to plan for, oldest first. {@code isScheduled} says whether the scheduler knows a submitted job,
     * which it does not while that job backs off.
     */
    static Map<JobId, Change.JobHeld> plannable(HeldJobIndex held, Predicate<JobId> isScheduled) {
        var releases = new ReleaseConditions(held);
        Map<JobId, Change.JobHeld> plannable = new LinkedHashMap<>();
        Map<JobId, List<JobId>> waitingFor = new HashMap<>();
        for (JobHeld job : held.all()) {
            releases.of(job).ifPresent(release -> {
                JobId id = release.job().id();
                plannable.put(id, release);
                release.after()
                        .forEach(other -> waitingFor
                                .computeIfAbsent(other, any -> new ArrayList<>())
                                .add(id));
            });
        }
        Deque<JobId> leftOut = new ArrayDeque<>();
        waitingFor.keySet().stream()
                .filter(id -> held.find(id.value()).isPresent() ? !plannable.containsKey(id) : !isScheduled.test(id))
                .forEach(leftOut::add);
        while (!leftOut.isEmpty()) {
            for (JobId behind : waitingFor.getOrDefault(leftOut.remove(), List.of())) {
                if (plannable.remove(behind) != null) {
                    leftOut.add(behind);
                }
            }
        }
        return plannable;
    }

    private Optional<Change.JobHeld> of(JobHeld job) {
        if (job.waitsForOtherPool()) {
            return Optional.empty();
        }
        JobArray array = job.array();
        if (array == null) {
            return afterDependencies(job);
        }
        List<String> next = nextOfArrays.computeIfAbsent(array.id(), id -> new ArrayList<>());
        Integer limit = array.maxRunning();
        if (next.size() == MAX_PER_ARRAY
                || (limit != null && limit > MAX_AWAITED && held.sizeOf(array.id()) > MAX_AWAITED)) {
            return Optional.empty();
        }
        List<String> ahead = new ArrayList<>(limit == null ? List.of() : held.releasedOf(array.id()));
        ahead.addAll(next);
        next.add(job.jobId());
        // The array's earlier jobs have the same dependencies, so waiting for one of them covers those too.
        return limit != null && ahead.size() >= limit
                ? Optional.of(release(job, ahead, limit - 1))
                : afterDependencies(job);
    }

    private Optional<Change.JobHeld> afterDependencies(JobHeld job) {
        if (job.after().stream().mapToLong(held::sizeOf).sum() > MAX_AWAITED) {
            return Optional.empty();
        }
        Set<String> awaited = held.awaitedBy(job);
        return awaited.size() > MAX_AWAITED ? Optional.empty() : Optional.of(release(job, awaited, 0));
    }

    private Change.JobHeld release(JobHeld job, Collection<String> after, int spare) {
        return new Change.JobHeld(
                held.forScheduler(job), after.stream().map(JobId::new).toList(), spare);
    }
}
