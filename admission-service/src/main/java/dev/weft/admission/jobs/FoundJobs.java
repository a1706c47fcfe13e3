package dev.weft.admission.jobs;

import dev.weft.admission.events.EventLog;
import dev.weft.contracts.bus.JobCancelled;
import dev.weft.contracts.bus.JobFound;
import dev.weft.contracts.bus.JobSubmitted;
import dev.weft.contracts.jobs.Reason;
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
    private final QueueOffers offers;
    private final Outbox outbox;
    private final EventLog events;

    FoundJobs(JobRows rows, EntityManager entities, QueueOffers offers, Outbox outbox, EventLog events) {
        this.offers = offers;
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
            } else if (known.get().isQueueOpen()
                    && known.get().isHeld()
                    && !known.get().isHead()) {
                putWhereFound(known.get(), job);
            } else {
                outbox.add(known.get().found(Instant.now()).stream().toList());
            }
            events.announceOnCommit();
        }
    }

    /** The job was given its queue after the backup. The host says which, and is believed only as far as the job's own queues go. */
    private void putWhereFound(JobRow row, JobSubmitted found) {
        Optional<JobSubmitted> offer = offers.toHeld(row).stream()
                .filter(job -> job.pool().equals(found.pool())
                        && job.spec().queue().equals(found.spec().queue()))
                .findFirst();
        if (offer.isPresent()) {
            row.choose(offer.get(), row.view().estimate());
            outbox.add(row.release(Instant.now()).stream().toList());
        } else {
            row.cancel(new Reason(
                    "cancelled", "a host has run it since the backup, in a queue that does not take it now"));
            outbox.add(List.of(new JobCancelled(found.pool(), row.id())));
        }
    }
}
