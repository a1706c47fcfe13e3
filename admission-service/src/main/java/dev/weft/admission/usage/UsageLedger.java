package dev.weft.admission.usage;

import dev.weft.admission.fleet.Fleet;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.Isolation;
import dev.weft.contracts.jobs.JobClass;
import dev.weft.contracts.jobs.JobView;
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
                insert into hold values (?, ?, ?, ?, ?, ?, ?::timestamptz, ?::timestamptz)
                on conflict (id) do update
                set gpus = greatest(hold.gpus, excluded.gpus),
                    started_at = least(hold.started_at, excluded.started_at),
                    ended_at = excluded.ended_at
                where hold.ended_at is null
                returning hold as held, pool, queue, owner, class, ended_at)
            insert into used
            select grain, step, pool, queue, owner, class, sum(gpu_seconds), sum(cost)
            from entered, (values ('hour'), ('day')) as grains (grain), slices(held, grain, ended_at)
            where ended_at is not null
            group by grain, step, pool, queue, owner, class
            on conflict (grain, step, pool, queue, owner, class) do update
            set gpu_seconds = used.gpu_seconds + excluded.gpu_seconds, cost = used.cost + excluded.cost""";

    private final JdbcTemplate jdbc;
    private final Fleet fleet;

    private record Payer(String pool, String queue, String user, UseClass useClass) {}

    UsageLedger(JdbcTemplate jdbc, Fleet fleet) {
        this.jdbc = jdbc;
        this.fleet = fleet;
    }

    /** An exclusive job pays for its whole hosts. */
    public void record(JobView job, Attempt attempt) {
        int wholeHosts = job.spec().resources().isolation() == Isolation.EXCLUSIVE ? fleet.gpusOn(attempt.hosts()) : 0;
        UseClass useClass = job.spec().policy().jobClass() == JobClass.SPOT ? UseClass.SPOT : UseClass.ON_DEMAND;
        enter(
                job.id() + "/" + attempt.number(),
                new Payer(job.pool(), job.spec().queue(), job.user(), useClass),
                Math.max(wholeHosts, attempt.gpus().size()),
                attempt);
    }

    public void record(ReplicaChanged change) {
        enter(
                change.pool() + "/" + change.replica(),
                new Payer(change.pool(), change.queue(), change.user(), UseClass.SERVICE),
                change.attempt().gpus().size(),
                change.attempt());
    }

    private void enter(String id, Payer payer, int gpus, Attempt attempt) {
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
                    gpus,
                    start.toString(),
                    end == null ? null : end.toString());
        }
    }
}
