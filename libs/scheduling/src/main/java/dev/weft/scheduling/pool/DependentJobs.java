package dev.weft.scheduling.pool;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The held jobs: those that depend on other jobs, and are released to the queue when those have ended. */
public final class DependentJobs {
    /**
     * GPUs are kept for a job for at most this long after its dependencies end, in case admission, which releases it,
     * is down.
     */
    private static final Duration RELEASED_WITHIN = Duration.ofSeconds(30);

    private final Map<JobId, Change.JobHeld> jobs = new LinkedHashMap<>();
    private final Map<JobId, Instant> dueSince = new HashMap<>();
    private final Map<JobId, WaitingLine.Place> releasedSoon = new LinkedHashMap<>();

    void put(Change.JobHeld held) {
        jobs.put(held.job().id(), held);
    }

    void remove(JobId id) {
        jobs.remove(id);
        dueSince.remove(id);
        releasedSoon.remove(id);
    }

    /**
     * Puts each job whose dependencies have ended into the backlog. It cannot start there until it is released, but it
     * can be promised GPUs, so that a pipeline does not lose them between stages.
     */
    void advance(PoolState pool, Instant now) {
        releasedSoon.clear();
        for (Change.JobHeld held : jobs.values()) {
            Job job = held.job();
            double hours = hoursToRelease(job.id(), pool, now);
            boolean due = hours == 0
                    && now.isBefore(
                            dueSince.computeIfAbsent(job.id(), id -> now).plus(RELEASED_WITHIN));
            if (due) {
                pool.enqueue(job);
            } else if (pool.backlog().place(job.id()) != null) {
                pool.leaveQueue(job.id());
            }
            if (hours > 0) {
                dueSince.remove(job.id());
            }
            if (hours > 0 && hours < Double.POSITIVE_INFINITY && !job.isCpuOnly() && !job.isFraction()) {
                releasedSoon.put(job.id(), WaitingLine.Place.ofHeld(job));
            }
        }
    }

    /**
     * By median estimates. Zero for a job that is not held, and infinite if it depends on a job that has yet to start.
     */
    public double hoursToRelease(JobId id, PoolState pool, Instant now) {
        return hoursToRelease(id, pool, run -> run.hoursLeft(now, WorkEstimate.MEDIAN), Map.of());
    }

    /**
     * The same by the caller's estimates. {@code ends} has the hours until jobs that have yet to start will be done.
     */
    public double hoursToRelease(JobId id, PoolState pool, ToDoubleFunction<Run> hoursLeft, Map<JobId, Double> ends) {
        Change.JobHeld held = jobs.get(id);
        if (held == null || held.after().size() <= held.spare()) {
            return 0;
        }
        double[] hours = new double[held.after().size()];
        for (int index = 0; index < hours.length; index++) {
            JobId other = held.after().get(index);
            Run run = pool.inventory().run(other);
            boolean waits = jobs.containsKey(other) || pool.backlog().place(other) != null;
            hours[index] = run != null
                    ? hoursLeft.applyAsDouble(run)
                    : waits ? ends.getOrDefault(other, Double.POSITIVE_INFINITY) : 0;
        }
        Arrays.sort(hours);
        return hours[hours.length - held.spare() - 1];
    }

    public Change.@Nullable JobHeld get(JobId id) {
        return jobs.get(id);
    }

    public Collection<Change.JobHeld> all() {
        return Collections.unmodifiableCollection(jobs.values());
    }

    /** The jobs of whole GPUs that depend only on running jobs, so that their release can be planned for. */
    public Map<JobId, WaitingLine.Place> releasedSoon() {
        return Collections.unmodifiableMap(releasedSoon);
    }
}
