package dev.weft.admission.jobs;

import dev.weft.admission.events.EventLog;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.platform.outbox.Outbox;
import jakarta.persistence.EntityManager;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Answers the allocator when, after a restore, a host remembers a job that the allocator does not know. */
@Component
public class FoundJobs {
    private final JobRows rows;
    private final EntityManager entities;
    private final Outbox outbox;
    private final EventLog events;

    FoundJobs(JobRows rows, EntityManager entities, Outbox outbox, EventLog events) {
        this.rows = rows;
        this.entities = entities;
        this.outbox = outbox;
        this.events = events;
    }

    /** Call this in the transaction that consumes the messages. */
    public void record(List<JobFound> found) {
        for (JobFound message : found) {
            JobSubmitted job = message.job();
            Optional<JobRow> known = rows.findLockedById(job.jobId());
            if (known.isEmpty()) {
                entities.persist(new JobRow(job, null));
                outbox.add(List.of(job));
            } else {
                outbox.add(known.get().found(Instant.now()).stream().toList());
            }
            events.announceOnCommit();
        }
    }
}
