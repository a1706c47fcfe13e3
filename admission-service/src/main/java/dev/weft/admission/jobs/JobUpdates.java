package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.events.EventLog;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.Cancellations;
import dev.weft.contracts.jobs.JobView;
import dev.weft.platform.outbox.Outbox;
import dev.weft.platform.web.Caller;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

/** Carries out what users ask of accepted jobs: it cancels them, and applies the orders of the {@link JobEditor}. */
@Service
class JobUpdates {
    /** Keeps one request well within the gateway's reply timeout. */
    private static final int MAX_JOBS_PER_ORDER = 2000;

    private final JobRows rows;

    private final JdbcTemplate jdbc;
    private final Outbox outbox;
    private final EventLog events;
    private final TransactionTemplate transactions;

    interface Order {
        /** Returns the message for the allocator, if it needs one. */
        Optional<? extends Message> applyTo(JobRow row);
    }

    JobUpdates(JobRows rows, JdbcTemplate jdbc, Outbox outbox, EventLog events, TransactionTemplate transactions) {

        this.rows = rows;

        this.jdbc = jdbc;
        this.outbox = outbox;
        this.events = events;
        this.transactions = transactions;
    }

    JobView cancel(Caller caller, String id) {
        JobView job = applyToOne(id, cancellationBy(caller));
        if (job.standsForArray()) {
            applyToAll(uncancelled(JobFilter.inArray(id, StoredJobs.UNENDED)), cancellationBy(caller));
        }
        return job;
    }

    Cancellations cancel(Caller caller, JobFilter.Sql picked) {
        List<String> ids = uncancelled(picked);
        applyToAll(ids, cancellationBy(caller));
        return new Cancellations(ids.size(), ids.size() == MAX_JOBS_PER_ORDER);
    }

    private static Order cancellationBy(Caller caller) {
        return row -> row.cancel(
                caller.user().equals(row.owner()) ? HeldReasons.CANCELLED : HeldReasons.cancelledBy(caller.user()));
    }

    List<String> uncancelled(JobFilter filter) {
        return uncancelled(filter.sql(false));
    }

    /** Newest first, so that a cancellation reaches a held job before the one that it waits for. */
    private List<String> uncancelled(JobFilter.Sql sql) {
        return jdbc.query(
                "select id from job where not cancel_requested and " + sql.conditions()
                        + " order by position desc limit " + MAX_JOBS_PER_ORDER,
                (row, number) -> row.getString(1),
                sql.values().toArray());
    }

    JobView applyToOne(String id, Order order) {
        return requireNonNull(transactions.execute(status -> {
            JobRow row = rows.findLockedById(id).orElseThrow(() -> StoredJobs.noSuchJob(id));
            apply(List.of(row), order);
            return row.view();
        }));
    }

    /** A transaction here either waits for no row or holds only one, so none can be part of a deadlock. */
    void applyToAll(List<String> ids, Order order) {
        for (List<String> batch : JobRows.batches(ids)) {
            Set<String> busy = new LinkedHashSet<>(batch);
            transactions.executeWithoutResult(status -> {
                List<JobRow> free = rows.lockThoseFree(batch);
                free.forEach(row -> busy.remove(row.id()));
                apply(free, order);
            });
            busy.forEach(id -> applyToOne(id, order));
        }
    }

    private void apply(List<JobRow> locked, Order order) {
        outbox.add(locked.stream()
                .<Message>flatMap(row -> order.applyTo(row).stream())
                .toList());
        events.announceOnCommit();
    }
}
