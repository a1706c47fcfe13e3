package dev.weft.allocator.pool.services;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.hosts.HostUpkeep;
import dev.weft.allocator.pool.jobs.JobReasons;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.PoolRecords;
import dev.weft.allocator.pool.records.RecordListener;
import dev.weft.allocator.pool.records.TrackedHost;
import dev.weft.allocator.pool.scheduler.SchedulerView;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.services.ReplicaLimits;
import dev.weft.scheduling.services.ScaleDownOrder;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Runs each replica as a job with one attempt, so that it is placed, monitored and recovered by the same code as jobs.
 */
public final class ReplicaJobs implements RecordListener {
    private final PoolRecords records;
    private final SchedulerView view;
    private final InstantSource clock;
    private final Map<String, Failure> failures = new HashMap<>();

    /** Why a replica failed. It is not its {@code ownFault} if its host is to blame. */
    record Failure(Reason reason, boolean ownFault) {}

    public ReplicaJobs(PoolRecords records, SchedulerView view, InstantSource clock) {
        this.records = records;
        this.view = view;
        this.clock = clock;
    }

    /** Queues a replica, ahead of jobs. */
    void order(ReplicaId id, ServiceDefined version) {
        records.add(job(id, version));
    }

    private TrackedJob job(ReplicaId id, ServiceDefined version) {
        return TrackedJob.of(
                new JobSubmitted(
                        records.pool(),
                        id.toString(),
                        version.user(),
                        version.runAs(),
                        clock.instant(),
                        version.spec().replica(id.service()),
                        null,
                        version.byAdmin()),
                new AssignmentSet.Serving(id.service(), version.spec().healthPath()));
    }

    void stop(String replica) {
        records.update(records.job(replica).cancelled());
    }

    /** Empty once the replica has ended. */
    Optional<ObservedReplica> observe(ReplicaRecord replica) {
        return records.findJob(replica.id()).map(job -> {
            LaunchedAttempt launch = job.launch();
            if (launch == null) {
                boolean promised = view.state().planned().promises().stream()
                        .anyMatch(promise -> promise.job().value().equals(replica.id()));
                return new ObservedReplica(replica, job, null, promised, false);
            }
            TrackedHost host = records.hosts().get(launch.members().get(0).host());
            HostUpkeep.Drain drain = host.record().upkeep().drain();
            boolean hostDraining = drain != null
                    && (!clock.instant().isBefore(drain.at())
                            || view.hostsToLeave(job).contains(host.name()));
            return new ObservedReplica(replica, job, host, false, hostDraining);
        });
    }

    @Override
    public void jobChanged(TrackedJob job) {
        if (job.isReplica() && job.state().hasEnded() && !job.progress().cancelled()) {
            failures.put(job.id(), failure(job));
        }
    }

    /** By id, the replicas that have ended since the last call without having been asked to. */
    Map<String, Failure> takeFailures() {
        Map<String, Failure> taken = Map.copyOf(failures);
        failures.clear();
        return taken;
    }

    private static Failure failure(TrackedJob replica) {
        LaunchedAttempt launch = requireNonNull(replica.launch());
        LaunchedAttempt.Member member =
                launch.failedMember().orElse(launch.members().get(0));
        HostReport.End end = requireNonNull(member.end());
        return new Failure(
                JobReasons.ofFailure(launch, replica.spec())
                        .orElseGet(() -> new Reason(
                                "exit_code",
                                "exited with code 0 on " + member.host() + ", though a replica must keep running")),
                Set.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LAUNCH_FAILED).contains(end.outcome())
                        && end.blame() != HostReport.Blame.HOST);
    }

    /** Sorts replicas so that those whose GPUs are most useful to the pool come first. */
    List<String> inRetirementOrder(List<String> replicas) {
        return ScaleDownOrder.inOrder(replicas.stream().map(JobId::new).toList(), view.state()).stream()
                .map(JobId::value)
                .toList();
    }

    /** How many replicas of this version the pool's hosts and the queue's cap could hold. */
    int maxReplicas(ServiceDefined version) {
        TrackedJob any = job(new ReplicaId(version.service(), version.revision(), 0), version);
        return ReplicaLimits.most(view.state(), any.forScheduler(Set.of()), clock.instant());
    }

    /** How soon the replica must be gone, if it runs on another queue's guaranteed GPUs and that queue needs them. */
    Optional<Duration> recall(String replica) {
        return ReplicaLimits.recall(view.state(), new JobId(replica));
    }

    /** Whether replicas fill the queue's cap, so that the queued one can start only once the running one has gone. */
    boolean fitsOnlyInPlaceOf(String queued, String running) {
        return ReplicaLimits.fitsOnlyInPlaceOf(view.state(), new JobId(queued), new JobId(running), clock.instant());
    }

    /** Tells the scheduler what the service will need. */
    void reserve(Service reservation) {
        view.showService(reservation);
    }

    void endReservation(String service) {
        view.removeService(service);
    }
}
