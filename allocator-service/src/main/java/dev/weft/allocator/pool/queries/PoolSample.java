package dev.weft.allocator.pool.queries;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.allocator.pool.services.ServiceLoad;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the metrics need of a pool at one moment. It is copied between two cycles and never changes, so the scrape's
 * thread can add it up while cycles go on.
 *
 * @param awaitedHosts how many hosts fell silent together with most of the pool, and keep their work for that reason
 * @param schedulerHosts the hosts as the scheduler sees them
 * @param waiting the scheduler's queue, which also has the held jobs that are about to be released
 * @param recentGpuHours each queue's usage as fair sharing counts it, with older usage weighing less
 * @param idleJobs by id, how long all of a job's GPUs have been idle
 * @param deadlinesAtRisk how many jobs and arrays of each queue are likely to miss their deadlines, or have and still go on
 */
public record PoolSample(
        String pool,
        Instant at,
        List<HostView> hosts,
        long awaitedHosts,
        List<Host> schedulerHosts,
        List<Run> runs,
        List<WaitingLine.Place> waiting,
        List<TrackedJob> jobs,
        List<Queue> queues,
        Map<String, Double> recentGpuHours,
        List<Service> services,
        List<ServiceLoad> loads,
        Map<String, Duration> idleJobs,
        Map<String, Long> deadlinesAtRisk) {

    /** {@code waited} leaves out the time for which it was held. */
    public record Queued(Job job, Duration waited) {}

    /** The waiting jobs, without replicas and held jobs. */
    public List<Queued> queued() {
        Map<String, JobSubmitted> submissions = jobs.stream()
                .filter(job -> !job.isReplica())
                .collect(Collectors.toMap(TrackedJob::id, TrackedJob::submission));
        return waiting.stream()
                .map(WaitingLine.Place::job)
                .flatMap(job -> Stream.ofNullable(submissions.get(job.id().value()))
                        .map(sent -> new Queued(
                                job, job.waited(at).minus(Duration.between(sent.agesFrom(), sent.readyAt())))))
                .toList();
    }

    static PoolSample of(
            RecordReader records,
            PoolState state,
            List<HostView> hosts,
            List<ServiceLoad> loads,
            Map<String, Duration> idleJobs,
            Map<String, Long> deadlinesAtRisk,
            Instant now) {

        // The default queue exists before any rules have been published.
        List<Queue> queues = state.queues().isEmpty() && records.pool().equals(Names.DEFAULT_POOL)
                ? List.of(state.queue(Names.DEFAULT_QUEUE))
                : List.copyOf(state.queues());
        return new PoolSample(
                records.pool(),
                now,
                hosts,
                records.hosts().all().stream()
                        .filter(host -> host.record().contact() == HostRecord.Contact.AWAITED)
                        .count(),
                List.copyOf(state.inventory().hosts()),
                List.copyOf(state.inventory().runs()),
                List.copyOf(state.backlog().byArrival()),
                List.copyOf(records.jobs()),
                queues,
                queues.stream()
                        .collect(Collectors.toMap(
                                Queue::name, queue -> state.queueUsage().gpuHours(queue.name(), now))),
                List.copyOf(state.services()),
                loads,
                idleJobs,
                deadlinesAtRisk);
    }
}
