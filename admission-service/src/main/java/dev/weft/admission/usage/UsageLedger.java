package dev.weft.admission.usage;

import static java.util.Objects.requireNonNullElse;

import dev.weft.admission.fleet.Fleet;
import dev.weft.contracts.bus.GpuTimeMeasured;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.GpuTime;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.ResourceSpec;
import dev.weft.contracts.jobs.Telemetry;
import dev.weft.contracts.sharing.UsageReport.UseClass;
import java.time.Instant;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Enters attempts in the usage ledger. An attempt is added to the sums once, when it is first known to have ended, so a
 * repeated status does no harm.
 */
@Component
public class UsageLedger {
    private static final String ENTER = """
            with entered as (
                insert into hold values (?, ?, ?, ?, ?, ?, ?::timestamptz, ?::timestamptz, ?, ?)
                on conflict (id) do update
                set gpus = greatest(hold.gpus, excluded.gpus),
                    cpus = greatest(hold.cpus, excluded.cpus),
                    memory_gib = greatest(hold.memory_gib, excluded.memory_gib),
                    started_at = least(hold.started_at, excluded.started_at),
                    ended_at = excluded.ended_at
                where hold.ended_at is null
                returning hold as held, pool, queue, owner, class, ended_at)
            insert into used
            select grain, step, pool, queue, owner, class, sum(gpu_seconds), sum(cost), sum(cpu_seconds), sum(gib_seconds)
            from entered, (values ('hour'), ('day')) as grains (grain), slices(held, grain, ended_at)
            where ended_at is not null
            group by grain, step, pool, queue, owner, class
            on conflict (grain, step, pool, queue, owner, class) do update
            set gpu_seconds = used.gpu_seconds + excluded.gpu_seconds, cost = used.cost + excluded.cost,
                cpu_seconds = used.cpu_seconds + excluded.cpu_seconds, gib_seconds = used.gib_seconds + excluded.gib_seconds""";

    /**
     * Adds what is new in a host's totals, spread evenly over the time since its last ones. Time outside the hold is left
     * out, and a fraction gets its part of its GPU's figures.
     */
    private static final String MEASURE = """
            with saved as (
                insert into gpu_time
                select id, ?, ?::timestamptz, ?::timestamptz, ?::numeric, ?::numeric from hold where id = ?
                on conflict (hold_id, host, since) do update
                set until = excluded.until, measured_seconds = excluded.measured_seconds, busy_seconds = excluded.busy_seconds
                where gpu_time.until < excluded.until
                returning *),
            added as (
                -- A statement does not see its own writes, so this reads the totals that were just replaced.
                select hold_id, coalesce(before.until, since) as began, saved.until,
                    saved.measured_seconds - coalesce(before.measured_seconds, 0) as measured,
                    saved.busy_seconds - coalesce(before.busy_seconds, 0) as busy
                from saved left join gpu_time as before using (hold_id, host, since))
            insert into used (grain, step, pool, queue, owner, class, gpu_seconds, cost, measured_seconds, busy_seconds)
            select grain, step, pool, queue, owner, class, 0, 0, measured * share, busy * share
            from added join hold on id = hold_id,
                lateral (select greatest(began, started_at), least(until, ended_at, now() + interval '1 hour')) as held (first, last),
                (values ('hour', interval '1 hour'), ('day', interval '24 hours')) as grains (grain, span),
                generate_series(date_trunc(grain, first, 'UTC'), last, span) as step,
                lateral (select least(gpus, 1) * extract(epoch from least(step + span, last) - greatest(step, first))
                    / nullif(extract(epoch from until - began), 0)) as part (share)
            where share > 0 and measured > 0
            on conflict (grain, step, pool, queue, owner, class) do update
            set measured_seconds = coalesce(used.measured_seconds, 0) + excluded.measured_seconds,
                busy_seconds = coalesce(used.busy_seconds, 0) + excluded.busy_seconds""";

    private static final double GIB = 1L << 30;

    private final JdbcTemplate jdbc;
    private final Fleet fleet;

    private record Payer(String pool, String queue, String user, UseClass useClass) {}

    private record Charged(double gpus, double cpus, double memoryGib) {}

    UsageLedger(JdbcTemplate jdbc, Fleet fleet) {
        this.jdbc = jdbc;
        this.fleet = fleet;
    }

    public void record(JobView job, Attempt attempt) {
        UseClass useClass = job.spec().policy().jobClass() == JobClass.SPOT ? UseClass.SPOT : UseClass.ON_DEMAND;
        enter(
                jobHold(job.id(), attempt.number()),
                new Payer(job.pool(), job.spec().queue(), job.user(), useClass),
                charged(job.spec().resources(), attempt),
                attempt);
    }

    public void record(ReplicaChanged change) {
        enter(
                replicaHold(change.pool(), change.replica()),
                new Payer(change.pool(), change.queue(), change.user(), UseClass.SERVICE),
                new Charged(change.attempt().gpus().size() * requireNonNullElse(change.gpuFraction(), 1.0), 0, 0),
                change.attempt());
    }

    /** Totals of work that the ledger does not have yet are dropped. The next ones include them. */
    public void record(GpuTimeMeasured measured) {
        jdbc.batchUpdate(
                MEASURE,
                measured.parts().stream()
                        .map(part -> measurement(
                                part.replica()
                                        ? replicaHold(
                                                measured.pool(), part.attempt().jobId())
                                        : jobHold(
                                                part.attempt().jobId(),
                                                part.attempt().number()),
                                part.host(),
                                part.time()))
                        .toList());
    }

    private static Object[] measurement(String hold, String host, GpuTime time) {
        return new Object[] {
            host, time.since().toString(), time.until().toString(), time.measuredSeconds(), time.busySeconds(), hold
        };
    }

    private static String jobHold(String jobId, int attempt) {
        return jobId + "/" + attempt;
    }

    private static String replicaHold(String pool, String replica) {
        return pool + "/" + replica;
    }

    /**
     * A GPU's price covers its share of the host's cores and memory. A job pays for what it asks beyond that, since no
     * other job can have it. An exclusive job pays for its whole hosts, as does one that spans several.
     */
    private Charged charged(ResourceSpec asked, Attempt attempt) {
        double gpus = attempt.gpus().size() * asked.partOfGpu();
        int cpus = asked.requestedCpus();
        double memoryGib = asked.requestedMemoryBytes() / GIB;
        if (asked.isCpuJob()) {
            return new Charged(0, cpus, memoryGib);
        } else if (asked.isolation() == Isolation.EXCLUSIVE) {
            return new Charged(Math.max(gpus, fleet.gpusOn(attempt.hosts())), 0, 0);
        } else if (attempt.hosts().size() > 1 || (cpus == 0 && memoryGib == 0)) {
            return new Charged(gpus, 0, 0);
        }
        return fleet.sizeOf(attempt.hosts().get(0))
                .filter(host -> host.gpus() > 0)
                .map(host -> new Charged(
                        gpus,
                        Math.max(0, cpus - host.resources().cores() * gpus / host.gpus()),
                        Math.max(0, memoryGib - host.resources().memory() / GIB * gpus / host.gpus())))
                .orElseGet(() -> new Charged(gpus, 0, 0));
    }

    private void enter(String id, Payer payer, Charged charged, Attempt attempt) {
        Instant start = attempt.startedAt();
        Instant end = attempt.endedAt();
        if (start != null) {
            jdbc.update(
                    ENTER,
                    id,
                    payer.pool(),
                    payer.queue(),
                    payer.user(),
                    payer.useClass().wireName(),
                    charged.gpus(),
                    start.toString(),
                    end == null ? null : end.toString(),
                    charged.cpus(),
                    charged.memoryGib());
            for (Telemetry host : attempt.telemetry()) {
                if (host.gpuTime() != null) {
                    jdbc.update(MEASURE, measurement(id, host.host(), host.gpuTime()));
                }
            }
        }
    }
}
