package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.services.Site;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.services.ReplicaLimits;
import dev.weft.scheduling.services.Retirement;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Runs each replica as a job of the ledger that has one attempt, so that it is placed, watched and recovered as jobs are. */
final class ReplicaJobs implements Site {
    private final Ledger ledger;
    private final InstantSource clock;

    ReplicaJobs(Ledger ledger, InstantSource clock) {
        this.ledger = ledger;
        this.clock = clock;
    }

    /** Empty for one that never had GPUs. */
    static Optional<ReplicaChanged> status(TrackedJob replica) {
        JobSubmitted order = replica.submission();
        return Optional.ofNullable(replica.launch())
                .map(launch -> new ReplicaChanged(
                        order.pool(),
                        order.spec().name(),
                        replica.id(),
                        replica.progress().revision(),
                        order.user(),
                        order.spec().queue(),
                        order.spec().launch().secretNames(),
                        launch.attempt()));
    }

    @Override
    public void order(ReplicaId id, ServiceDefined version) {
        ledger.add(job(id, version));
    }

    private TrackedJob job(ReplicaId id, ServiceDefined version) {
        return TrackedJob.of(
                new JobSubmitted(
                        ledger.pool(),
                        id.toString(),
                        version.user(),
                        version.runAs(),
                        clock.instant(),
                        version.spec().replica(id.service()),
                        null,
                        version.byAdmin()),
                new AssignmentSet.Serving(id.service(), version.spec().healthPath()));
    }

    @Override
    public void stop(String replica) {
        ledger.update(ledger.job(replica).cancelled());
    }

    @Override
    public Optional<Sighting> observe(String replica) {
        return ledger.findJob(replica).map(job -> {
            Launch launch = job.launch();
            boolean promised = launch == null
                    && ledger.state().planned().promises().stream()
                            .anyMatch(promise -> promise.job().value().equals(replica));
            return new Sighting(
                    job.submission().submittedAt(),
                    promised,
                    job.stop() != null,
                    launch == null ? null : place(job, launch));
        });
    }

    private Place place(TrackedJob job, Launch launch) {
        String replica = job.id();
        Launch.Member member = launch.members().get(0);
        TrackedHost host = ledger.hosts().get(member.host());
        Upkeep.Drain drain = host.record.upkeep().drain();
        return new Place(
                host.name(),
                member.gpus(),
                new ServiceEndpoints.Endpoint(
                        replica,
                        launch.rendezvous().address(),
                        launch.rendezvous().port()),
                host.record.reachable() || host.record.contact() == HostRecord.Contact.CUT_OFF,
                drain != null
                        && (!clock.instant().isBefore(drain.at())
                                || ledger.mirror().hostsToLeave(job).contains(host.name())),
                launch.assignedAt(),
                host.lastSeen,
                member.startedAt(),
                host.work(new AttemptId(replica, launch.number()))
                        .map(HostReport.Work::health)
                        .orElse(null));
    }

    @Override
    public Map<String, Ending> takeEndings() {
        return ledger.takeEndedReplicas().stream()
                .filter(job -> !job.progress().cancelled())
                .collect(Collectors.toMap(TrackedJob::id, ReplicaJobs::ending));
    }

    private static Ending ending(TrackedJob replica) {
        Launch launch = requireNonNull(replica.launch());
        Launch.Member member = launch.culprit().orElse(launch.members().get(0));
        HostReport.End end = requireNonNull(member.end());
        return new Ending(
                Reasons.ofFailure(launch, replica.spec())
                        .orElseGet(() -> new Reason(
                                "exit_code",
                                "exited with code 0 on " + member.host() + ", though a replica must keep running")),
                Set.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LAUNCH_FAILED).contains(end.outcome())
                        && end.blame() != HostReport.Blame.HOST);
    }

    @Override
    public List<String> inRetirementOrder(List<String> replicas) {
        return Retirement.inOrder(replicas.stream().map(JobId::new).toList(), ledger.state()).stream()
                .map(JobId::value)
                .toList();
    }

    @Override
    public int mostReplicas(ServiceDefined version) {
        TrackedJob any = job(new ReplicaId(version.service(), version.revision(), 0), version);
        return ReplicaLimits.most(ledger.state(), any.scheduled(Set.of()), clock.instant());
    }

    @Override
    public Optional<Duration> recall(String replica) {
        return ReplicaLimits.recall(ledger.state(), new JobId(replica));
    }

    @Override
    public boolean fitsOnlyInPlaceOf(String queued, String running) {
        return ReplicaLimits.fitsOnlyInPlaceOf(ledger.state(), new JobId(queued), new JobId(running), clock.instant());
    }

    @Override
    public void keepRoom(Service room) {
        if (!ledger.state().services().contains(room)) {
            ledger.mirror().apply(new Change.ServiceChanged(room));
        }
    }

    @Override
    public void giveUpRoom(String service) {
        if (ledger.state().services().stream().anyMatch(room -> room.name().equals(service))) {
            ledger.mirror().apply(new Change.ServiceRemoved(service));
        }
    }
}
