package dev.weft.admission.jobs;

import dev.weft.admission.queues.QueueLimits;
import dev.weft.admission.queues.QueueTable;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobUpdate;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.sharing.QueueSpec;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;

/** Changes the time limit, the deadline or the priority of an accepted job, or of an array's jobs. */
@Service
class JobEditor {
    private final JobRows rows;
    private final StoredJobs jobs;
    private final JobUpdates orders;
    private final TimeLimitRequests timeLimits;
    private final QueueTable queues;

    JobEditor(JobRows rows, StoredJobs jobs, JobUpdates orders, TimeLimitRequests timeLimits, QueueTable queues) {
        this.rows = rows;
        this.jobs = jobs;
        this.orders = orders;
        this.timeLimits = timeLimits;
        this.queues = queues;
    }

    /** The time limit goes first, since only it can still be refused. */
    JobView update(Caller caller, String id, JobUpdate update) {
        check(caller, id, update);
        JobView job = orders.applyToOne(id, row -> {
            if (!row.isWanted()) {
                throw TimeLimitRequests.ended(id + (row.state().hasEnded() ? " has ended" : " is being cancelled"));
            }
            return Optional.empty();
        });
        if (update.changesTimeLimit()) {
            changeTimeLimit(job, new TimeLimit(update.timeLimit()), update.force());
        }
        Integer priority = update.priority();
        if (priority != null) {
            change(job, StoredJobs.UNENDED, row -> row.prioritize(priority));
        }
        if (update.changesDeadline()) {
            change(job, StoredJobs.UNENDED, row -> row.finishBy(update.finishBy()));
        }
        return jobs.get(id);
    }

    /** Unlike {@link #update}, this leaves alone a job that has started. */
    JobView prioritizeQueued(Caller caller, String id, int priority) {
        check(caller, id, JobUpdate.ofPriority(priority));
        JobView job = orders.applyToOne(id, row -> {
            if (row.state() != JobState.QUEUED && !(row.isHead() && row.state() == JobState.RUNNING)) {
                throw new ApiException(
                        HttpStatus.CONFLICT,
                        "not_queued",
                        "only a queued job's priority can be changed here, and the state of " + id + " is "
                                + row.state().wireName() + "; 'weft update' changes a running job's too");
            }
            return row.prioritize(priority);
        });
        changeMembers(job, List.of(JobState.QUEUED), row -> row.prioritize(priority));
        return job;
    }

    private void check(Caller caller, String id, JobUpdate update) {
        JobRow row = rows.findById(id).orElseThrow(() -> StoredJobs.noSuchJob(id));
        JobSpec spec = row.view().spec();
        checkLimits(update, spec.queue(), queues.usedBy(caller, spec.queue()));
        if (row.isQueueOpen() || row.isHead()) {
            spec.queues().forEach(name -> queues.find(name).ifPresent(queue -> checkLimits(update, name, queue)));
        }
        if (update.force() && !caller.isAdmin()) {
            throw new ApiException(
                    HttpStatus.FORBIDDEN,
                    "forbidden",
                    "only a token with the role admin may force a time limit, since other queues' work then waits",
                    "force");
        }

        Deadlines.checkAhead(update.finishBy(), Instant.now());
        Deadlines.checkAfterNotBefore(spec.policy().withFinishBy(update.finishBy()), "finishBy");
    }

    private static void checkLimits(JobUpdate update, String name, QueueSpec queue) {
        if (update.priority() != null) {
            QueueLimits.checkPriority(update.priority(), name, queue);
        }
        if (update.changesTimeLimit()) {
            QueueLimits.checkTimeLimit(update.timeLimit(), name, queue);
        }
    }

    /**
     * The allocator decides for the jobs that it has. Held jobs are changed here once it has agreed, and any that was released
     * in between is put to it too.
     */
    private void changeTimeLimit(JobView job, TimeLimit limit, boolean force) {
        List<String> ids = job.standsForArray() ? members(job, StoredJobs.UNENDED) : List.of(job.id());
        Set<String> released = timeLimits.releasedAmong(ids);
        timeLimits.ask(job, released, limit, force);
        Set<String> releasedSince = new LinkedHashSet<>();
        orders.applyToAll(ids.stream().filter(id -> !released.contains(id)).toList(), row -> {
            if (row.isHeld()) {
                row.limitUnreleased(limit);
            } else if (row.isWanted()) {
                releasedSince.add(row.id());
            }
            return Optional.empty();
        });
        timeLimits.ask(job, releasedSince, limit, force);
        if (job.standsForArray()) {
            orders.applyToOne(job.id(), head -> {
                head.limitUnreleased(limit);
                return Optional.empty();
            });
        }
    }

    private void change(JobView job, List<JobState> states, JobUpdates.Order order) {
        orders.applyToOne(job.id(), onlyIn(states, order));
        changeMembers(job, states, order);
    }

    private void changeMembers(JobView job, List<JobState> states, JobUpdates.Order order) {
        if (job.standsForArray()) {
            orders.applyToAll(members(job, states), onlyIn(states, order));
        }
    }

    private List<String> members(JobView array, List<JobState> states) {
        return orders.uncancelled(JobFilter.inArray(array.id(), states));
    }

    private static JobUpdates.Order onlyIn(List<JobState> states, JobUpdates.Order order) {
        return row -> states.contains(row.state()) ? order.applyTo(row) : Optional.empty();
    }
}
