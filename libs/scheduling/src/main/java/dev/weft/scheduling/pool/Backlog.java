package dev.weft.scheduling.pool;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The waiting jobs, kept in order so that a cycle's time does not grow with their number. */
public final class Backlog {
    /** A deadline changes what may hold a job back, so only jobs with the same plan for it can be skipped together. */
    private record Key(WaitingLine.Kind kind, @Nullable DeadlinePlan deadline) {
        static Key of(WaitingLine.Place place) {
            return new Key(WaitingLine.Kind.of(place.job()), place.hasOpenDeadline() ? place.deadline() : null);
        }
    }

    private final Map<JobId, WaitingLine.Place> places = new LinkedHashMap<>();
    private final Map<Key, WaitingLine> lines = new LinkedHashMap<>();
    private final Map<Key, WaitingLine> cpuLines = new LinkedHashMap<>();
    private long arrivals;

    /** A job that is already waiting keeps its arrival number. */
    void put(Job job, int band, @Nullable DeadlinePlan deadline) {
        WaitingLine.Place before = places.get(job.id());
        if (before != null) {
            unlist(before);
        }
        var place = WaitingLine.Place.of(job, band, before == null ? arrivals++ : before.arrival(), deadline);
        places.put(job.id(), place);
        linesOf(job).computeIfAbsent(Key.of(place), key -> new WaitingLine()).add(place);
    }

    void remove(JobId id) {
        WaitingLine.Place place = places.remove(id);
        if (place != null) {
            unlist(place);
        }
    }

    private void unlist(WaitingLine.Place place) {
        linesOf(place.job()).computeIfPresent(Key.of(place), (key, line) -> line.remove(place) ? null : line);
    }

    public WaitingLine.@Nullable Place place(JobId id) {
        return places.get(id);
    }

    private Map<Key, WaitingLine> linesOf(Job job) {
        return job.isCpuOnly() ? cpuLines : lines;
    }

    public Collection<WaitingLine> cpuLines() {
        return Collections.unmodifiableCollection(cpuLines.values());
    }

    /** The lines of the jobs and replicas that need GPUs. */
    public Collection<WaitingLine> lines() {
        return Collections.unmodifiableCollection(lines.values());
    }

    public Collection<WaitingLine.Place> byArrival() {
        return Collections.unmodifiableCollection(places.values());
    }

    public int size() {
        return places.size();
    }
}
