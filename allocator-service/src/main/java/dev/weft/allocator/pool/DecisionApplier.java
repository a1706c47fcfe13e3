package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.CheckpointTiming;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Applies the scheduler's starts and stops to the jobs' records. The scheduler learns of them only from those records.
 */
final class DecisionApplier {
    private final PoolRecords records;
    private final SchedulerView view;
    private final CycleListener listener;
    private final InstantSource clock;

    DecisionApplier(PoolRecords records, SchedulerView view, CycleListener listener, InstantSource clock) {
        this.records = records;
        this.view = view;
        this.listener = listener;
        this.clock = clock;
    }

    void apply(Change.Decision decision) {
        if (decision instanceof Change.JobStarted start) {
            start(records.job(start.job().value()), start);
        } else if (decision instanceof Change.JobStopped stop) {
            TrackedJob job = records.job(stop.job().value());
            records.update(job.with(requireNonNull(job.launch()).stopped(stop.cause())));
            listener.preempted(records.pool(), job.spec().queue());
        } else {
            view.keepPlan((Change.Planned) decision);
        }
    }

    private void start(TrackedJob job, Change.JobStarted start) {
        Block block = start.width() == 0 ? start.block() : start.block().first(start.width());
        List<Block.Part> used = records.checkpoints().inRankOrder(job, block, records.hosts());
        TrackedHost first = records.hosts().get(used.get(0).host());
        OptionalInt port = job.spec().resources().holdsWholeGpus() ? gpuPort(first, used.get(0)) : sparePort(first);
        if (port.isEmpty()) {
            // This cycle's earlier starts took the last one. The job stays queued, and the scheduler is told why.
            records.update(first, first.record());
            return;
        }
        var attempt = new AttemptId(job.id(), job.history().nextNumber());
        List<LaunchedAttempt.Member> members =
                used.stream().map(part -> assign(attempt, part)).toList();
        var launch = new LaunchedAttempt(
                attempt.number(),
                start.at(),
                new AssignmentSet.Rendezvous(first.record().executor().address(), port.getAsInt()),
                null,
                null,
                members,
                job.history().checkpointLoss(),
                null);
        records.update(job.with(CheckpointTiming.adjust(launch, job)));
        if (!job.isReplica()) {
            Instant waitingSince = attempt.number() == 1
                    ? job.submission().readyAt()
                    : job.history().past().queuedAt();
            listener.started(records.pool(), job.spec().queue(), Duration.between(waitingSince, start.at()));
        }
    }

    /** Each GPU of a host has a port of its own, so no other attempt uses the port of this one's first GPU. */
    private static OptionalInt gpuPort(TrackedHost host, Block.Part part) {
        return OptionalInt.of(host.record().executor().firstPort() + Long.numberOfTrailingZeros(part.gpus()));
    }

    /**
     * A port that none of the host's attempts has. The search starts further on with each set, so that a port is seldom
     * used again while connections to its last owner linger.
     */
    private OptionalInt sparePort(TrackedHost host) {
        int first = requireNonNull(host.record().executor().capacity()).firstSparePort();
        Set<Integer> taken = host.attempts().stream()
                .map(attempt -> requireNonNull(records.job(attempt.jobId()).launch())
                        .rendezvous()
                        .port())
                .collect(Collectors.toSet());
        long from = host.record().version().version();
        return IntStream.range(0, HostCapacity.SPARE_PORTS)
                .map(offset -> first + Math.floorMod(from + offset, HostCapacity.SPARE_PORTS))
                .filter(port -> !taken.contains(port))
                .findFirst();
    }

    private LaunchedAttempt.Member assign(AttemptId attempt, Block.Part part) {
        TrackedHost host = records.hosts().get(part.host());
        List<String> gpus = new ArrayList<>();
        part.forEachGpu(gpu -> gpus.add(host.record().gpus().get(gpu).uuid()));
        // After a restore the host may already have an attempt of this number, and would mistake the new one for it.
        HostReport.End refusal =
                host.observed().work(attempt).isPresent() ? HostReport.End.undoneByRestore(clock.instant()) : null;
        return new LaunchedAttempt.Member(host.name(), gpus, records.sendSet(host), null, null, refusal, null, null);
    }
}
