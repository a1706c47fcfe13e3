package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.jobs.TrackedJob;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells each host which of its checkpoints a queued job still needs, so that the host's retention does not delete them.
 */
final class CheckpointReminders {
    /**
     * How often the lists are renewed, and how long a job waits before it is listed. Twice this is within any
     * retention.
     */
    private static final Duration REMIND_EVERY = Duration.ofHours(6);

    /** Keeps a host's assignment set small. */
    private static final int MAX_JOBS_PER_HOST = 2000;

    private final CheckpointTracker checkpoints;
    private final Map<String, List<String>> jobsByHost = new HashMap<>();
    private @Nullable Instant renewedAt;

    CheckpointReminders(CheckpointTracker checkpoints) {
        this.checkpoints = checkpoints;
    }

    boolean areDue(Instant now) {
        return renewedAt == null || Duration.between(renewedAt, now).abs().compareTo(REMIND_EVERY) >= 0;
    }

    /** Sends a new set to each host whose list has changed. */
    void renew(List<TrackedJob> cooperativeJobs, HostRegistry hosts, Instant now) {
        renewedAt = now;
        Map<String, List<String>> before = Map.copyOf(jobsByHost);
        jobsByHost.clear();
        cooperativeJobs.stream()
                .filter(job ->
                        job.launch() == null && queuedAt(job).plus(REMIND_EVERY).isBefore(now))
                .sorted(Comparator.comparing(CheckpointReminders::queuedAt).thenComparing(TrackedJob::id))
                .forEach(job -> checkpoints.readersOf(job).stream()
                        .map(host -> jobsByHost.computeIfAbsent(host, none -> new ArrayList<>()))
                        .filter(jobs -> jobs.size() < MAX_JOBS_PER_HOST)
                        .forEach(jobs -> jobs.add(job.id())));
        hosts.all().stream()
                .filter(host -> !awaitedOn(host.name()).equals(before.getOrDefault(host.name(), List.of())))
                .forEach(hosts::sendSet);
    }

    /** The jobs that have waited long to resume from the host's folder. */
    List<String> awaitedOn(String host) {
        return List.copyOf(jobsByHost.getOrDefault(host, List.of()));
    }

    void removeHost(TrackedHost host) {
        jobsByHost.remove(host.name());
    }

    private static Instant queuedAt(TrackedJob job) {
        return job.history().past().queuedAt();
    }
}
