package dev.weft.allocator.pool;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.bus.JobHeld;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Line;
import dev.weft.scheduling.pool.PoolState;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pool at one moment, to be questioned from any thread while its cycles go on. Taking one copies what runs, and of the
 * waiting jobs only the references.
 */
final class Snapshot {
    private final String pool;
    private final long serial;
    private final Instant at;

    private final Front front;
    private final List<Line.Place> waiting;
    private final List<JobSubmitted> held;
    private final List<TrackedJob> jobs;
    private final List<GridView.Host> hosts;
    private @Nullable Projection rough;

    Snapshot(Ledger ledger, long serial, Front front) {
        this.serial = serial;
        this.front = front;
        at = front.at();
        pool = ledger.pool();
        waiting = List.copyOf(ledger.state().backlog().byArrival());
        held = ledger.state().held().all().stream()
                .flatMap(shown -> ledger.held().find(shown.job().id().value()).stream())
                .map(JobHeld::job)
                .toList();
        jobs = List.copyOf(ledger.jobs());
        hosts = ledger.hosts().all().stream()
                .map(host ->
                        new GridView.Host(host.record.name(), host.record.gpus().size(), HostViews.state(host, at)))
                .toList();
    }

    boolean isBefore(Snapshot other) {
        return serial < other.serial;
    }

    Instant at() {
        return at;
    }

    /** A state of the caller's own, with every waiting job. */
    PoolState whole() {
        PoolState whole = front.copy();
        waiting.forEach(whole::adopt);
        return whole;
    }

    synchronized Projection rough() {
        if (rough == null) {
            rough = Projection.rough(whole());
        }
        return rough;
    }

    /** {@code ahead} is a projection of this snapshot. */
    GridView grid(Projection ahead, GridQuery query, List<GridView.Service> served, List<GridView.Ended> past) {
        Map<String, TrackedJob> byId = jobs.stream()
                .filter(job -> !job.isReplica())
                .collect(Collectors.toMap(TrackedJob::id, job -> job, (one, same) -> one, HashMap::new));
        int queued = (int) waiting.stream()
                .filter(place -> byId.containsKey(place.job().id().value()))
                .count();
        held.forEach(job -> byId.put(job.jobId(), TrackedJob.of(job, null)));
        return new GridView(
                pool,
                ahead.from(),
                query.stepMinutes(),
                hosts,
                query.rows() ? ahead.grid(query.step()) : List.of(),
                ahead.stays().stream()
                        .filter(stay -> byId.containsKey(stay.job().value()))
                        .map(stay ->
                                job(stay, requireNonNull(byId.get(stay.job().value()))))
                        .toList(),
                past,
                front.claims().stream()
                        .filter(claim -> claim.block().width() > 0)
                        .flatMap(claim -> front.place(claim.job()).flatMap(place -> ahead.start(place, false)).stream()
                                .map(start -> new GridView.Claim(
                                        claim.job().value(), front.sizes().numbers(claim.block()), start.expected())))
                        .toList(),
                queued,
                PlannedReplicas.addTo(served, ahead));
    }

    private static GridView.Job job(Projection.Stay stay, TrackedJob job) {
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
                stay.end());
    }
}
