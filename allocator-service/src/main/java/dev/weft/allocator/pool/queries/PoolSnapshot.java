package dev.weft.allocator.pool.queries;

import static java.util.Objects.requireNonNull;

import dev.weft.allocator.pool.jobs.LaunchedAttempt;
import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.allocator.pool.records.RecordReader;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.scheduling.cycle.Scheduler;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pool at one moment, which any thread may query while cycles go on. Taking one copies the running jobs, but only
 * references to the waiting ones.
 */
final class PoolSnapshot {
    private final String pool;
    private final long serial;
    private final Instant at;

    private final QueueHeadSnapshot head;
    private final List<WaitingLine.Place> waiting;
    private final List<JobSubmitted> held;
    private final List<TrackedJob> jobs;
    private final List<GridView.Host> hosts;
    private @Nullable Projection rough;

    PoolSnapshot(RecordReader records, PoolState state, long serial, QueueHeadSnapshot head) {
        this.serial = serial;
        this.head = head;
        at = head.at();
        pool = records.pool();
        waiting = List.copyOf(state.backlog().byArrival());
        held = state.held().all().stream()
                .flatMap(shown -> records.held().find(shown.job().id().value()).stream())
                .map(JobHeld::job)
                .toList();
        jobs = List.copyOf(records.jobs());
        hosts = records.hosts().all().stream()
                .map(host -> new GridView.Host(
                        host.record().name(), host.record().gpus().size(), HostViews.state(host, at)))
                .toList();
    }

    boolean isBefore(PoolSnapshot other) {
        return serial < other.serial;
    }

    Instant at() {
        return at;
    }

    /** A new copy of the scheduler's state with every waiting job, which the caller may change. */
    PoolState fullCopy() {
        PoolState fullCopy = head.copy();
        waiting.forEach(fullCopy::adopt);
        return fullCopy;
    }

    /** A copy of the scheduler's state after some jobs have left, another has arrived, and one cycle has run. The {@code earlier} jobs get a cycle before that, as they will in fact. */
    PoolState after(List<Job> earlier, Change arrival, List<JobId> leaving) {
        PoolState trial = fullCopy();
        leaving.forEach(id -> trial.apply(new Change.JobLeft(id)));
        if (!earlier.isEmpty()) {
            earlier.forEach(other -> trial.apply(new Change.JobQueued(other)));
            Scheduler.decide(trial).forEach(trial::apply);
        }
        trial.apply(arrival);
        Scheduler.decide(trial).forEach(trial::apply);
        return trial;
    }

    synchronized Projection rough() {
        if (rough == null) {
            rough = Projection.rough(fullCopy());
        }
        return rough;
    }

    /** {@code projection} is a projection of this snapshot. */
    GridView grid(Projection projection, GridQuery query, List<GridView.Service> services, List<GridView.Ended> past) {
        Map<String, TrackedJob> byId = jobs.stream()
                .filter(job -> !job.isReplica())
                .collect(Collectors.toMap(TrackedJob::id, job -> job, (one, same) -> one, HashMap::new));
        int queued = (int) waiting.stream()
                .filter(place -> byId.containsKey(place.job().id().value()))
                .count();
        held.forEach(job -> byId.put(job.jobId(), TrackedJob.of(job, null)));
        List<Projection.ProjectedRun> stays = projection.stays().stream()
                .filter(stay -> byId.containsKey(stay.job().value()))
                .toList();
        return new GridView(
                pool,
                projection.from(),
                query.stepMinutes(),
                hosts,
                query.rows() ? projection.grid(query.step()) : List.of(),
                stays.stream()
                        .filter(stay -> !stay.gpus().isEmpty())
                        .map(stay ->
                                job(stay, requireNonNull(byId.get(stay.job().value()))))
                        .toList(),
                past,
                head.claims().stream()
                        .filter(claim -> claim.block().width() > 0)
                        .flatMap(claim ->
                                head.place(claim.job()).flatMap(place -> projection.start(place, false)).stream()
                                        .map(start -> new GridView.Claim(
                                                claim.job().value(),
                                                head.sizes().numbers(claim.block()),
                                                start.expected())))
                        .toList(),
                queued,
                PlannedReplicas.addTo(services, projection),
                stays.stream()
                        .filter(stay -> stay.gpus().isEmpty())
                        .map(stay ->
                                cpuJob(stay, requireNonNull(byId.get(stay.job().value()))))
                        .toList());
    }

    private static GridView.Job job(Projection.ProjectedRun stay, TrackedJob job) {
        JobSpec spec = job.spec();
        return new GridView.Job(
                stay.job().value(),
                spec.name(),
                job.submission().user(),
                spec.policy().jobClass(),
                job.priority(),
                stay.running(),
                stay.gpus(),
                stay.start(),
                stay.end(),
                spec.resources().gpuFraction());
    }

    private static GridView.CpuJob cpuJob(Projection.ProjectedRun stay, TrackedJob job) {
        JobSpec spec = job.spec();
        LaunchedAttempt launch = stay.running() ? job.launch() : null;
        return new GridView.CpuJob(
                stay.job().value(),
                spec.name(),
                job.submission().user(),
                spec.policy().jobClass(),
                job.priority(),
                stay.running(),
                launch == null ? null : launch.hosts().get(0),
                spec.resources().requestedCpus(),
                spec.resources().requestedMemoryBytes(),
                stay.start(),
                stay.end());
    }
}
