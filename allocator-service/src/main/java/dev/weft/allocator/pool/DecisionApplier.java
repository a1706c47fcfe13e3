package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.jobs.CheckpointTiming;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;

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
        List<Block.Part> used =
                records.checkpoints().inRankOrder(job, start.block().first(start.width()), records.hosts());
        var attempt = new AttemptId(job.id(), job.history().nextNumber());
        List<LaunchedAttempt.Member> members =
                used.stream().map(part -> assign(attempt, part)).toList();
        var launch = new LaunchedAttempt(
                attempt.number(),
                start.at(),
                rendezvous(used.get(0)),
                null,
                null,
                members,
                job.history().checkpointLoss());
        records.update(job.with(CheckpointTiming.adjust(launch, job)));
        if (!job.isReplica()) {
            Instant waitingSince = attempt.number() == 1
                    ? job.submission().readyAt()
                    : job.history().past().queuedAt();
            listener.started(records.pool(), job.spec().queue(), Duration.between(waitingSince, start.at()));
        }
    }

    /** Each GPU of a host has a port of its own, so no other attempt uses the port of this one's first GPU. */
    private AssignmentSet.Rendezvous rendezvous(Block.Part first) {
        HostRecord.Executor executor =
                records.hosts().get(first.host()).record().executor();
        return new AssignmentSet.Rendezvous(
                executor.address(), executor.firstPort() + Long.numberOfTrailingZeros(first.gpus()));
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
