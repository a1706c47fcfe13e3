package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.scheduling.pool.Job;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The jobs of a pool that admission holds for a dependency or an array's limit, and what each waits for. Of an array it
 * has only the next few.
 */
final class HeldJobs {
    private static final Comparator<JobHeld> OLDEST_FIRST = Comparator.comparing(
                    (JobHeld job) -> job.job().submittedAt())
            .thenComparingInt(job ->
                    job.array() == null ? 0 : requireNonNullElse(job.array().index(), 0))
            .thenComparing(JobHeld::jobId);

    private final Map<String, JobHeld> held = new HashMap<>();
    private final Predicate<String> isTracked;

    /** For each array, the ids of its held and tracked jobs by their index. */
    private final Map<String, NavigableMap<Integer, String>> arrays = new HashMap<>();

    private final Set<String> unwritten = new TreeSet<>();

    /** The jobs as they would be if they were released now. */
    private final Map<String, Job> scheduled = new HashMap<>();

    private final Map<String, JobForecast> forecasts = new HashMap<>();
    private boolean changed;

    record Changes(List<JobHeld> announced, List<String> removed) {}

    /** {@code isTracked} says whether the pool has an unended job of this id that is not held. */
    HeldJobs(Collection<JobHeld> stored, Predicate<String> isTracked) {
        this.isTracked = isTracked;
        stored.forEach(this::add);
        unwritten.clear();
    }

    /** Ignores a repeat. */
    void add(JobHeld job) {
        JobHeld known = held.get(job.jobId());
        if (known != null && known.revision() >= job.revision()) {
            return;
        }
        held.put(job.jobId(), job);
        unwritten.add(job.jobId());
        scheduled.remove(job.jobId());
        changed = true;
        enterInArray(job.jobId());
    }

    /** Does nothing for a job that is not held. */
    void remove(String id) {
        if (held.remove(id) == null) {
            return;
        }
        unwritten.add(id);
        scheduled.remove(id);
        forecasts.remove(id);
        changed = true;
        leaveArray(id);
    }

    /** Does nothing for a job that is not held. */
    void estimate(String id, JobForecast forecast) {
        if (held.containsKey(id)) {
            forecasts.put(id, forecast);
            scheduled.remove(id);
            changed = true;
        }
    }

    /** The job as the scheduler sees it. */
    Job scheduled(JobHeld job) {
        return scheduled.computeIfAbsent(job.jobId(), id -> {
            TrackedJob released = TrackedJob.of(job.job(), null);
            JobForecast forecast = forecasts.get(id);
            return (forecast == null ? released : released.with(forecast)).scheduled(Set.of());
        });
    }

    /** Whether a job, or what it waits for, may have changed since this was last asked. The end of a single job is no change. */
    boolean takeChanged() {
        boolean taken = changed;
        changed = false;
        return taken;
    }

    /** To be told of each job that the pool begins to track. */
    void enterInArray(String id) {
        JobArray.Member.parse(id).ifPresent(member -> {
            arrays.computeIfAbsent(member.arrayId(), array -> new TreeMap<>()).put(member.index(), id);
            changed = true;
        });
    }

    /** To be told of each tracked job that ends. */
    void leaveArray(String id) {
        JobArray.Member.parse(id)
                .ifPresent(member -> arrays.computeIfPresent(member.arrayId(), (array, jobs) -> {
                    jobs.remove(member.index());
                    changed = true;
                    return jobs.isEmpty() ? null : jobs;
                }));
    }

    /** Oldest first, and an array's jobs in the order of their release. */
    List<JobHeld> all() {
        return held.values().stream().sorted(OLDEST_FIRST).toList();
    }

    Optional<JobHeld> find(String id) {
        return Optional.ofNullable(held.get(id));
    }

    /**
     * The tracked and held jobs of this pool that must end before the job is released, apart from its array's limit. If
     * there are none and it waits for no other pool, admission is about to release or cancel it.
     */
    Set<String> awaitedBy(JobHeld job) {
        Set<String> awaited = new LinkedHashSet<>();
        for (String id : job.after()) {
            if (held.containsKey(id) || isTracked.test(id)) {
                awaited.add(id);
            } else {
                awaited.addAll(jobsOf(id).values());
                JobArray.Member.parse(id).ifPresent(member -> awaited.addAll(heldBefore(member)));
            }
        }
        return awaited;
    }

    /** An array's job that is not known here has ended, unless it is behind held ones. Those then stand in for it. */
    private List<String> heldBefore(JobArray.Member member) {
        return jobsOf(member.arrayId()).headMap(member.index()).values().stream()
                .filter(held::containsKey)
                .toList();
    }

    /** The array's tracked jobs, queued or started, which are those that count towards its {@code maxRunning}. */
    List<String> releasedOf(String arrayId) {
        return jobsOf(arrayId).values().stream().filter(isTracked).toList();
    }

    /** How many of the array's jobs are held or tracked. */
    int sizeOf(String arrayId) {
        return jobsOf(arrayId).size();
    }

    private NavigableMap<Integer, String> jobsOf(String arrayId) {
        return arrays.getOrDefault(arrayId, Collections.emptyNavigableMap());
    }

    Changes takeChanges() {
        var changes = new Changes(new ArrayList<>(), new ArrayList<>());
        unwritten.forEach(id -> find(id).ifPresentOrElse(
                        changes.announced()::add, () -> changes.removed().add(id)));
        unwritten.clear();
        return changes;
    }
}
