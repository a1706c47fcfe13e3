package dev.weft.admission.jobs;

import static java.util.Objects.requireNonNull;

import dev.weft.admission.events.EventLog;
import dev.weft.admission.queues.QueueContents;
import dev.weft.admission.usage.UsageLedger;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.bus.JobChanged;
import dev.weft.contracts.bus.JobEstimated;
import dev.weft.contracts.bus.JobWarned;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.platform.web.ApiException;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Query;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

/** The accepted jobs, as they are stored. */
@Service
public class StoredJobs implements QueueContents {
    static final List<JobState> UNENDED =
            Stream.of(JobState.values()).filter(state -> !state.hasEnded()).toList();

    private final JobRows rows;
    private final EntityManager entities;
    private final JdbcTemplate jdbc;
    private final UsageLedger holds;
    private final EventLog events;

    StoredJobs(JobRows rows, EntityManager entities, JdbcTemplate jdbc, UsageLedger holds, EventLog events) {
        this.rows = rows;
        this.entities = entities;
        this.jdbc = jdbc;
        this.holds = holds;
        this.events = events;
    }

    public JobView get(String id) {
        return rows.findById(id).orElseThrow(() -> noSuchJob(id)).view();
    }

    public boolean isAdmins(String id) {
        return rows.findById(id).orElseThrow(() -> noSuchJob(id)).isAdmins();
    }

    /** Newest first. */
    Page<JobView> list(JobFilter.Sql filter, int limit) {
        Query query = entities.createNativeQuery(
                "select * from job where " + filter.conditions() + " order by position desc limit " + (limit + 1),
                JobRow.class);
        for (int i = 0; i < filter.values().size(); i++) {
            query.setParameter(i + 1, filter.values().get(i));
        }
        List<?> results = query.getResultList();
        List<JobRow> found = results.stream().map(JobRow.class::cast).toList();
        return Page.first(limit, found, row -> Long.toString(row.position())).map(JobRow::view);
    }

    /**
     * Stores the jobs' statuses and warnings that are among the messages, in their order. The rows are locked in one
     * query, since Hibernate looks through all that it holds before each.
     */
    public void record(List<Message> messages) {
        List<String> ids = Stream.concat(
                        Message.among(messages, JobChanged.class).stream().map(JobChanged::jobId),
                        Message.among(messages, JobWarned.class).stream().map(JobWarned::jobId))
                .distinct()
                .toList();
        if (ids.isEmpty()) {
            return;
        }
        Map<String, JobRow> locked =
                rows.findLockedByIdInOrderByPosition(ids).stream().collect(Collectors.toMap(JobRow::id, row -> row));
        Set<String> unwritten = new HashSet<>();
        for (Message message : messages) {
            if (message instanceof JobChanged change && locked.containsKey(change.jobId())) {
                JobRow row = requireNonNull(locked.get(change.jobId()));
                flushIfChanged(row, unwritten);
                unwritten.add(row.id());
                enterInLedger(row, change);
                row.record(change);
            } else if (message instanceof JobWarned warned && locked.containsKey(warned.jobId())) {
                JobRow row = requireNonNull(locked.get(warned.jobId()));
                if (row.noteWarning(warned)) {
                    flushIfChanged(row, unwritten);
                    events.warn(row.id(), warned.warning());
                }
            }
        }
        events.announceOnCommit();
    }

    /** A trigger makes an event of each state that is written, so a job's change is flushed before its next event. */
    private void flushIfChanged(JobRow row, Set<String> unwritten) {
        if (unwritten.contains(row.id())) {
            entities.flush();
            unwritten.clear();
        }
    }

    /** An outdated status is entered too, since it may hold an attempt that no later status does. */
    private void enterInLedger(JobRow row, JobChanged change) {
        if (change.attempts().stream().anyMatch(attempt -> attempt.startedAt() != null)) {
            JobView job = row.view();
            change.attempts().forEach(attempt -> holds.record(job, attempt));
        }
    }

    public void recordEstimates(List<JobEstimated> estimates) {
        if (!estimates.isEmpty()) {
            jdbc.batchUpdate(
                    "update job set estimate = ?, estimate_revision = ? where id = ? and (held or estimate_revision <= ?)",
                    estimates.stream()
                            .map(job -> new Object[] {
                                Json.write(job.estimate()), job.revision(), job.jobId(), job.revision()
                            })
                            .toList());
        }
    }

    @Override
    public Optional<String> in(String queue) {
        long count = rows.countByQueueAndStateInAndHeadFalse(queue, UNENDED);
        return count == 0 ? Optional.empty() : Optional.of(count + (count == 1 ? " unended job" : " unended jobs"));
    }

    static ApiException noSuchJob(String id) {
        return new ApiException(HttpStatus.NOT_FOUND, "no_such_job", "there is no job " + id);
    }
}
