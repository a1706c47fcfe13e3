package dev.weft.allocator.pool.records;

import dev.weft.allocator.pool.hosts.HostObservations;
import dev.weft.allocator.pool.hosts.HostRecord;
import dev.weft.allocator.pool.hosts.HostUpkeep;
import dev.weft.allocator.pool.jobs.HostTraits;
import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Resources;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A host of the pool: its stored record, the attempts that are assigned to it, and what this leader has observed of it.
 */
public final class TrackedHost {
    private HostRecord record;

    /** The attempts in its assignment set, by their job's id. */
    private final Map<String, AttemptId> attempts = new TreeMap<>();

    private final HostObservations observed = new HostObservations();

    TrackedHost(HostRecord record) {
        this.record = record;
    }

    public HostRecord record() {
        return record;
    }

    void setRecord(HostRecord next) {
        record = next;
    }

    public Collection<AttemptId> attempts() {
        return Collections.unmodifiableCollection(attempts.values());
    }

    /** Returns whether the attempt is new to the host's set. */
    boolean assign(AttemptId attempt) {
        return !attempt.equals(attempts.put(attempt.jobId(), attempt));
    }

    void unassign(String jobId) {
        attempts.remove(jobId);
    }

    public HostObservations observed() {
        return observed;
    }

    public int id() {
        return record.rank();
    }

    public String name() {
        return record.name();
    }

    /** Whether its reports come through a gateway. */
    public boolean isJoined() {
        return record.executor().gateway() != null;
    }

    /** The GPUs that the job's attempt holds here. An exclusive job holds all of them, however many it uses. */
    public Block.Part gpusHeldBy(TrackedJob job, LaunchedAttempt.Member member) {
        return new Block.Part(
                id(),
                job.spec().resources().isolation() == Isolation.EXCLUSIVE
                        ? Block.firstGpus(record.gpus().size())
                        : record.mask(member.gpus()));
    }

    /**
     * The host as the scheduler sees it. A GPU is out of use while it is faulty, or runs work that is no longer
     * assigned.
     *
     * @param blocked whether a restore keeps all new work off the host
     */
    public Host forScheduler(boolean blocked) {
        Set<String> usable = record.gpus().stream()
                .filter(HostRecord.Gpu::present)
                .map(HostRecord.Gpu::uuid)
                .collect(Collectors.toCollection(HashSet::new));
        HostReport report = observed.report();
        if (report != null) {
            report.gpus().stream().filter(gpu -> gpu.fault() != null).forEach(gpu -> usable.remove(gpu.uuid()));
        }
        unassignedWork().forEach(work -> work.gpus().forEach(usable::remove));
        HostUpkeep.Drain drain = record.upkeep().drain();
        boolean takesNoWork = blocked || isFaulty();
        return new Host(
                id(),
                name(),
                record.gpus().size(),
                resources(),
                takesNoWork ? 0 : record.mask(usable),
                // A host without GPUs has none to mark as unusable.
                record.reachable() && !(takesNoWork && record.gpus().isEmpty()),
                traits(),
                drain == null ? null : drain.at());
    }

    /** The same with every GPU usable and no drain: what the host could run, whatever its state. */
    public Host whenWorking() {
        int gpus = record.gpus().size();
        return new Host(id(), name(), gpus, resources(), Block.firstGpus(gpus), true, traits(), null);
    }

    private Resources resources() {
        HostCapacity capacity = record.executor().capacity();
        return capacity == null ? Resources.UNLIMITED : new Resources(capacity.cpus(), capacity.memoryBytes());
    }

    private Set<String> traits() {
        Set<String> traits = record.executor().drivers().stream()
                .map(DriverKind::wireName)
                .collect(Collectors.toCollection(HashSet::new));
        if (record.executor().capacity() != null) {
            traits.add(HostTraits.CURRENT_EXECUTOR);
        }
        // A report does not say which port or cores unassigned work has, so none is known to be free until it is gone.
        if (attempts.size() < HostCapacity.SPARE_PORTS && !runsUnassignedWork()) {
            traits.add(HostTraits.SPARE_PORT);
        }
        return Set.copyOf(traits);
    }

    /** Whether it has no work, and has said so to this leader. */
    public boolean isEmpty() {
        return attempts.isEmpty() && observed.report() != null && !runsUnassignedWork();
    }

    public boolean runsUnassignedWork() {
        return unassignedWork().findAny().isPresent();
    }

    /** Work that was given up while the host was silent, and that it has not stopped yet. */
    private Stream<HostReport.Work> unassignedWork() {
        return Stream.ofNullable(observed.report())
                .flatMap(report -> report.attempts().stream())
                .filter(work -> work.end() == null
                        && !work.id().equals(attempts.get(work.id().jobId())));
    }

    /** Whether it would fail to launch work, though it may be reachable. */
    public boolean isFaulty() {
        return record.upkeep().fault() != null || observed.isBehind() || observed.storageHangs();
    }
}
