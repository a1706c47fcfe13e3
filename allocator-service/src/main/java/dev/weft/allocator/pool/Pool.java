package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.services.Services;
import dev.weft.contracts.api.RestorePoint;
import dev.weft.contracts.bus.AssignmentSet;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Change;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pool under its leader. Events are told to it one by one, and {@link #cycle} then plans once for all of them. */
public final class Pool {
    private static final Logger LOG = LoggerFactory.getLogger(Pool.class);

    /** Time alone can let a job start, as when an overrun lengthens a hole. So an idle pool replans this often. */
    private static final Duration IDLE_REPLAN = Duration.ofSeconds(30);

    private final Ledger ledger;
    private final InstantSource clock;
    private final HostWatch hosts;
    private final Recovery recovery;
    private final Services services;
    private final PoolViews views;
    private final Refinement refinement;
    private CycleWatcher watcher = CycleWatcher.NOBODY;
    private boolean cycleDue = true;
    private Instant lastCycle = Instant.EPOCH;

    /** {@code restore} is null for a stack that was never restored. */
    public Pool(StoredPool stored, long epoch, @Nullable RestorePoint restore, Patience patience, InstantSource clock) {
        this.clock = clock;
        ledger = new Ledger(stored, epoch, new RestoreState(restore), clock);

        services = new Services(stored.services(), new ReplicaJobs(ledger, clock), epoch, clock);
        recovery = new Recovery(ledger, services, clock);
        hosts = new HostWatch(ledger, recovery, patience, clock);
        views = new PoolViews(ledger, hosts, recovery, services, clock);
        refinement = new Refinement(ledger);
    }

    /** False for a job that has ended, as for one that has not arrived. */
    public boolean has(String jobId) {
        return ledger.findJob(jobId).isPresent();
    }

    public void submit(JobSubmitted submission) {
        ledger.add(TrackedJob.of(submission, null));
        recovery.submitted(submission);
    }

    /** The job must not have been submitted or cancelled before. Its submission ends the hold. */
    public void hold(JobHeld job) {
        ledger.held().add(job);
    }

    /** Forgets a held job that will never be released. */
    public void cancelHeld(String jobId) {
        ledger.held().remove(jobId);
    }

    public void obey(PoolRules rules) {
        ledger.mirror().obey(rules);
    }

    /** A deleted pool is kept, so that an older message cannot bring it back. */
    public boolean isDeleted() {
        return ledger.mirror().rules().deleted()
                && ledger.state().inventory().hosts().isEmpty();
    }

    public void cancel(String jobId) {
        ledger.findJob(jobId).ifPresent(job -> ledger.update(job.cancelled()));
    }

    /** The change follows its job's submission on one topic, so a job that is not here has ended. */
    public void obey(PriorityChanged change) {
        ledger.findJob(change.jobId()).ifPresent(job -> ledger.update(job.with(change)));
    }

    /** For a job that is held, too. */
    public void estimate(String jobId, JobForecast forecast) {
        ledger.held().estimate(jobId, forecast);
        ledger.findJob(jobId).ifPresent(job -> ledger.update(job.with(forecast)));
    }

    /** Replans if anything has changed, and returns all that must be stored and sent since the last call. */
    public Writes cycle() {
        Mirror mirror = ledger.mirror();
        recovery.step();
        ledger.checkpoints().tick(ledger, clock.instant());
        mirror.tick();
        mirror.showHeld(ledger.held());
        Services.Changes ofServices = services.step(hosts.hasHeardFromAll());
        if (mirror.takeChanged() || clock.instant().isAfter(lastCycle.plus(IDLE_REPLAN)) || aDrainFellDue()) {
            cycleDue = true;
            views.invalidate();
        }
        if (cycleDue && hosts.hasHeardFromAll()) {
            lastCycle = clock.instant();
            decide().forEach(this::carryOut);
            if (!isDeleted()) {
                watcher.planned(ledger.pool(), Duration.between(lastCycle, clock.instant()));
            }
            mirror.takeChanged();
            views.invalidate();
            cycleDue = false;
        }
        return ledger.takeWrites(ofServices);
    }

    private boolean aDrainFellDue() {
        Instant now = clock.instant();
        return ledger.state().inventory().hosts().stream()
                .anyMatch(host -> host.isDrained(now) && !host.isDrained(lastCycle));
    }

    private List<Change.Decision> decide() {
        try {
            return Scheduler.decide(ledger.state());
        } catch (RuntimeException refused) {
            // The events are sound and must be kept, or a fault of the planner's would lose jobs.
            LOG.error("the plan for pool {} is not acted on", ledger.pool(), refused);
            watcher.refused(ledger.pool());
            return List.of();
        }
    }

    private void carryOut(Change.Decision decision) {
        ledger.mirror().apply(decision);
        if (decision instanceof Change.JobStarted start) {
            TrackedJob job = ledger.job(start.job().value());
            List<Block.Part> used =
                    ledger.checkpoints().inRankOrder(job, start.block().first(start.width()), ledger.hosts());
            var attempt = new AttemptId(job.id(), job.history().nextNumber());
            List<Launch.Member> members =
                    used.stream().map(part -> assign(attempt, part)).toList();
            var launch = new Launch(
                    attempt.number(),
                    start.at(),
                    rendezvous(used.get(0)),
                    null,
                    null,
                    members,
                    job.history().checkpointLoss());
            ledger.update(job.with(Rhythms.tuned(launch, job)));
            if (ReplicaId.parse(job.id()).isEmpty()) {
                Instant waitingSince = attempt.number() == 1
                        ? job.submission().readyAt()
                        : job.history().past().queuedAt();
                watcher.started(ledger.pool(), job.spec().queue(), Duration.between(waitingSince, start.at()));
            }
        } else if (decision instanceof Change.JobStopped stop) {
            TrackedJob job = ledger.job(stop.job().value());
            ledger.update(job.with(requireNonNull(job.launch()).stopped(stop.cause())));
            watcher.preempted(ledger.pool(), job.spec().queue());
        }
    }

    /** The port of the block's first GPU is the attempt's alone. */
    private AssignmentSet.Rendezvous rendezvous(Block.Part first) {
        HostRecord.Executor executor = hostOf(first).record.executor();
        return new AssignmentSet.Rendezvous(
                executor.address(), executor.firstPort() + Long.numberOfTrailingZeros(first.gpus()));
    }

    private Launch.Member assign(AttemptId attempt, Block.Part part) {
        TrackedHost host = hostOf(part);
        List<String> gpus = new ArrayList<>();
        part.forEachGpu(gpu -> gpus.add(host.record.gpus().get(gpu).uuid()));
        HostReport.End refusal =
                host.work(attempt).isPresent() ? HostReport.End.undoneByRestore(clock.instant()) : null;
        return new Launch.Member(host.name(), gpus, ledger.hosts().sendSet(host), null, null, refusal, null, null);
    }

    private TrackedHost hostOf(Block.Part part) {
        return ledger.hosts().get(part.host());
    }

    public Pool watchedBy(CycleWatcher cycles) {
        watcher = cycles;
        return this;
    }

    HeldJobs held() {
        return ledger.held();
    }

    public HostWatch hosts() {
        return hosts;
    }

    public Recovery recovery() {
        return recovery;
    }

    public Services services() {
        return services;
    }

    public PoolViews views() {
        return views;
    }

    public Refinement refinement() {
        return refinement;
    }
}
