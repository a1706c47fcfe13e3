package dev.weft.admission.resync;

import dev.weft.admission.queues.SharingUpdates;
import dev.weft.contracts.bus.DeadlineChanged;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PriorityChanged;
import dev.weft.contracts.bus.ServiceDefined;
import dev.weft.contracts.bus.ServiceDeleted;
import dev.weft.contracts.bus.ServiceEndpoints;
import dev.weft.contracts.bus.StatusRequest;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.json.Json;
import dev.weft.platform.bus.BusSetup;
import dev.weft.platform.outbox.Outbox;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/**
 * Sends the allocator again everything that admission decides, and asks for the statuses that the allocator decides. A
 * repeat changes nothing.
 */
@Component
public class StateResender {
    private final SharingUpdates sharing;
    private final JdbcTemplate jdbc;
    private final Outbox outbox;

    StateResender(SharingUpdates sharing, JdbcTemplate jdbc, Outbox outbox) {
        this.sharing = sharing;
        this.jdbc = jdbc;
        this.outbox = outbox;
    }

    /**
     * Call this inside a transaction. The pools' rules are sent last, so that it never waits for a job's row while it
     * holds the lock on the pools.
     */
    void send() {
        jdbc.update("""
                update job set announcement_due = true
                where id in (select id from job where state = 'QUEUED' and held and announcements > 0 for update skip locked)""");
        List<Message> messages = new ArrayList<>(cancellations());
        messages.addAll(priorities());
        messages.addAll(deadlines());
        messages.addAll(services());
        jdbc.query("select name from pool", (row, number) -> row.getString(1))
                .forEach(pool -> messages.add(request(pool)));
        outbox.add(messages);
        sendRules();
    }

    /** Call this inside a transaction. */
    void sendRules() {
        // A deleted pool keeps its prices.
        jdbc.query("select distinct pool from price", (row, number) -> row.getString(1))
                .forEach(sharing::publishAgain);
    }

    /** A deleted service's row does not name its pool, so its deletion is repeated when a pool says that it still serves. */
    public void repeatDeletion(ServiceEndpoints endpoints) {
        if (endpoints.exists()) {
            outbox.add(jdbc.query(
                    "select revision from service where name = ? and definition is null and revision > 0",
                    (row, number) -> new ServiceDeleted(endpoints.pool(), endpoints.service(), row.getLong(1)),
                    endpoints.service()));
        }
    }

    /** A job that was cancelled while held has ended here, though the allocator may still plan for it. */
    private List<JobCancelled> cancellations() {
        return jdbc.query("""
                select pool, id from job where not head and state = 'STOPPING' and cancel_requested
                union all
                select pool, id from job
                where not head and state = 'CANCELLED' and announcements > 0 and revision = 0
                  and ended_at > now() - make_interval(days => ?)""", (row, number) -> new JobCancelled(row.getString(1), row.getString(2)), (int)
                BusSetup.RETENTION.toDays());
    }

    private List<PriorityChanged> priorities() {
        return jdbc.query(
                """
                select pool, id, priority_revision, (spec::jsonb ->> 'priority')::int from job
                where state in ('QUEUED', 'STARTING', 'RUNNING', 'STOPPING') and priority_revision > 0""",
                (row, number) ->
                        new PriorityChanged(row.getString(1), row.getString(2), row.getLong(3), row.getInt(4)));
    }

    private List<DeadlineChanged> deadlines() {
        return jdbc.query(
                """
                select pool, id, deadline_revision, spec from job
                where state in ('QUEUED', 'STARTING', 'RUNNING', 'STOPPING') and deadline_revision > 0""",
                (row, number) -> new DeadlineChanged(
                        row.getString(1),
                        row.getString(2),
                        row.getLong(3),
                        Json.read(row.getString(4), JobSpec.class).policy().finishBy()));
    }

    private List<ServiceDefined> services() {
        return jdbc.query(
                "select definition from service where definition is not null",
                (row, number) -> Json.MAPPER.treeToValue(
                        Json.MAPPER.readTree(row.getString(1)).required("current"), ServiceDefined.class));
    }

    private StatusRequest request(String pool) {
        Map<String, Long> unended = new HashMap<>();
        jdbc.query(
                """
                select id, revision from job
                where state in ('QUEUED', 'STARTING', 'RUNNING', 'STOPPING') and pool = ? and not held and not head
                union all
                select id, revision from replica where ended_at is null and status::json ->> 'pool' = ?""",
                row -> {
                    unended.put(row.getString(1), row.getLong(2));
                },
                pool,
                pool);
        return new StatusRequest(
                pool,
                unended,
                jdbc.query("select name from host where pool = ?", (row, number) -> row.getString(1), pool));
    }
}
