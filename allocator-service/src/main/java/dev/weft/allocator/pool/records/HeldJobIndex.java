package dev.weft.allocator.pool.records;

import static java.util.Objects.requireNonNullElse;

import dev.weft.allocator.pool.jobs.JobForecast;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.jobs.JobArray;
import dev.weft.scheduling.pool.Job;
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
import java.util.function.Predicate;

/**
 * The jobs that admission holds back for a dependency or an array's {@code maxRunning}, and what each waits for.
 * Admission announces only the next few jobs of an array.
 */
public final class HeldJobIndex {
    private static final Comparator<JobHeld> OLDEST_FIRST = Comparator.comparing(
                    (JobHeld job) -> job.job().submittedAt())
            .thenComparingInt(job ->
                    job.array() == null ? 0 : requireNonNullElse(job.array().index(), 0))
            .thenComparing(JobHeld::jobId);

    private final Map<String, JobHeld> held = new HashMap<>();
    private final Predicate<String> isTracked;

    /** For each array, the ids of its held and submitted jobs by their index. */
    private final Map<String, NavigableMap<Integer, String>> arrays = new HashMap<>();

    /** Caches {@link #forScheduler}. */
    private final Map<String, Job> scheduled = new HashMap<>();

    private final Map<String, JobForecast> forecasts = new HashMap<>();
    private long changeCount;

    /** {@code isTracked} says whether a job of this id has been submitted to the pool and has not ended. */
    HeldJobIndex(Predicate<String> isTracked) {
        this.isTracked = isTracked;
    }

    /** Returns false for a repeated announcement, which is ignored. */
    boolean add(JobHeld job) {
        JobHeld known = held.get(job.jobId());
        if (known != null && known.revision() >= job.revision()) {
            return false;
        }
        held.put(job.jobId(), job);
        scheduled.remove(job.jobId());
        changeCount++;
        addToArray(job.jobId());
        return true;
    }

    /** Returns whether the job was held. */
    boolean remove(String id) {
        if (held.remove(id) == null) {
            return false;
        }
        scheduled.remove(id);
        forecasts.remove(id);
        changeCount++;
        removeFromArray(id);
        return true;
    }

    /** Does nothing for a job that is not held. */
    void estimate(String id, JobForecast forecast) {
        if (held.containsKey(id)) {
            forecasts.put(id, forecast);
            scheduled.remove(id);
            changeCount++;
        }
    }

    /** The job as the scheduler would see it if it were released now. */
    public Job forScheduler(JobHeld job) {
        return scheduled.computeIfAbsent(job.jobId(), id -> {
            TrackedJob released = TrackedJob.of(job.job(), null);
            JobForecast forecast = forecasts.get(id);
            return (forecast == null ? released : released.with(forecast)).forScheduler(Set.of());
        });
    }

    /**
     * Rises whenever a held job, or an array that one may wait for, changes. The end of a job outside any array does
     * not count.
     */
    public long changeCount() {
        return changeCount;
    }

    /** Call this for each job that is submitted to the pool. */
    void addToArray(String id) {
        JobArray.Member.parse(id).ifPresent(member -> {
            arrays.computeIfAbsent(member.arrayId(), array -> new TreeMap<>()).put(member.index(), id);
            changeCount++;
        });
    }

    /** Call this for each submitted job that ends. */
    void removeFromArray(String id) {
        JobArray.Member.parse(id)
                .ifPresent(member -> arrays.computeIfPresent(member.arrayId(), (array, jobs) -> {
                    jobs.remove(member.index());
                    changeCount++;
                    return jobs.isEmpty() ? null : jobs;
                }));
    }

    /** Oldest first, and an array's jobs in the order of their release. */
    public List<JobHeld> all() {
        return held.values().stream().sorted(OLDEST_FIRST).toList();
    }

    public List<JobHeld> withDeadlines() {
        return held.values().stream()
                .filter(job -> job.job().spec().policy().finishBy() != null)
                .toList();
    }

    public Optional<JobHeld> find(String id) {
        return Optional.ofNullable(held.get(id));
    }

    /**
     * The submitted and held jobs of this pool that must end before the job is released, leaving aside its array's
     * limit. If there are none and it waits for no other pool, admission is about to release or cancel it.
     */
    public Set<String> awaitedBy(JobHeld job) {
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

    /**
     * An array's job that is unknown here has either ended or not been announced yet. In the second case there are held
     * jobs before it, and waiting for those stands in for waiting for it.
     */
    private List<String> heldBefore(JobArray.Member member) {
        return jobsOf(member.arrayId()).headMap(member.index()).values().stream()
                .filter(held::containsKey)
                .toList();
    }

    /** The array's jobs that are queued or running, which are those that count towards its {@code maxRunning}. */
    public List<String> releasedOf(String arrayId) {
        return jobsOf(arrayId).values().stream().filter(isTracked).toList();
    }

    /** The array's jobs that are held, queued or running. */
    public List<String> membersOf(String arrayId) {
        return List.copyOf(jobsOf(arrayId).values());
    }

    /** How many of the array's jobs are held, queued or running. */
    public int sizeOf(String arrayId) {
        return jobsOf(arrayId).size();
    }

    private NavigableMap<Integer, String> jobsOf(String arrayId) {
        return arrays.getOrDefault(arrayId, Collections.emptyNavigableMap());
    }
}
