package dev.weft.scheduling.pool;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The waiting jobs, kept in order so that a cycle's time does not grow with their number. */
public final class Backlog {
    private final Map<JobId, WaitingLine.Place> places = new LinkedHashMap<>();
    private final Map<WaitingLine.Kind, WaitingLine> lines = new LinkedHashMap<>();
    private final Map<WaitingLine.Kind, WaitingLine> cpuLines = new LinkedHashMap<>();
    private long arrivals;

    /** A job that is already waiting keeps its arrival number. */
    void put(Job job, int band) {
        WaitingLine.Place before = places.get(job.id());
        if (before != null) {
            unlist(before);
        }
        var place = WaitingLine.Place.of(job, band, before == null ? arrivals++ : before.arrival());
        places.put(job.id(), place);
        linesOf(job)
                .computeIfAbsent(WaitingLine.Kind.of(job), kind -> new WaitingLine())
                .add(place);
    }

    void remove(JobId id) {
        WaitingLine.Place place = places.remove(id);
        if (place != null) {
            unlist(place);
        }
    }

    private void unlist(WaitingLine.Place place) {
        linesOf(place.job())
                .computeIfPresent(WaitingLine.Kind.of(place.job()), (kind, line) -> line.remove(place) ? null : line);
    }

    public WaitingLine.@Nullable Place place(JobId id) {
        return places.get(id);
    }

    private Map<WaitingLine.Kind, WaitingLine> linesOf(Job job) {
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
