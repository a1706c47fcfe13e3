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

/** The jobs that wait for others to end before they are released to the queue. */
public final class HeldJobs {
    /** A job whose wait is over keeps its place for this long, in case whoever releases it is down. */
    private static final Duration RELEASED_WITHIN = Duration.ofSeconds(30);

    private final Map<JobId, Change.JobHeld> jobs = new LinkedHashMap<>();
    private final Map<JobId, Instant> dueSince = new HashMap<>();
    private final Map<JobId, Line.Place> coming = new LinkedHashMap<>();

    void put(Change.JobHeld held) {
        jobs.put(held.job().id(), held);
    }

    void remove(JobId id) {
        jobs.remove(id);
        dueSince.remove(id);
        coming.remove(id);
    }

    /** A job whose wait is over is in the backlog, where it takes its turn: GPUs are promised to it, and it starts once released. */
    void advance(PoolState pool, Instant now) {
        coming.clear();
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
            if (hours > 0 && hours < Double.POSITIVE_INFINITY) {
                coming.put(job.id(), Line.Place.of(job, job.priority(), Long.MAX_VALUE, pool.policy()));
            }
        }
    }

    /** Zero for a job that is not held, and infinite while it waits for a job that has yet to start. */
    public double hoursToRelease(JobId id, PoolState pool, Instant now) {
        return hoursToRelease(id, pool, run -> run.hoursLeft(now, Work.MEDIAN), Map.of());
    }

    /** The same by other predictions. {@code ends} has the hours until jobs that have yet to start are done. */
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

    /** Those that wait only for running jobs, so that their release can be planned for. */
    public Map<JobId, Line.Place> coming() {
        return Collections.unmodifiableMap(coming);
    }
}
