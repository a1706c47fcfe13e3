package dev.weft.scheduling.pool;

import java.time.Instant;
import java.util.List;

/** Something that happened to a pool, or that the scheduler decided for it. */
public sealed interface Change {
    /** A host was registered, or has changed. */
    record HostChanged(Host host) implements Change {}

    /** A host that has no work has left the pool. */
    record HostRemoved(int host) implements Change {}

    record QueueChanged(Queue queue) implements Change {}

    record QueueRemoved(String name) implements Change {}

    record ServiceChanged(Service service) implements Change {}

    record ServiceRemoved(String name) implements Change {}

    /**
     * The pool's own settings have changed.
     *
     * @param largeJobHosts how many hosts are set aside for jobs of a whole host or more
     * @param contiguous whether a job's GPUs within a host must be consecutive
     */
    record PoolRulesChanged(int largeJobHosts, boolean contiguous) implements Change {}

    /** A job joins the queue. If it was running, it gives up its block, and keeps any promise of another. */
    record JobQueued(Job job) implements Change {}

    /**
     * A job waits for the jobs in {@code after}. It will be queued once at most {@code spare} of them are left in the
     * pool, and its {@code submittedAt} has come.
     */
    record JobHeld(Job job, List<JobId> after, int spare) implements Change {}

    /** A job's estimate, priority, time limit, deadline or save time has changed. */
    record JobRevised(Job job) implements Change {}

    /** A running job is ending for a reason other than preemption, such as a cancellation. */
    record JobEnding(JobId job) implements Change {}

    /** A job left the queue, or ended and gave up its block. */
    record JobLeft(JobId job) implements Change {}

    /** The full planner's result. The next cycle's search starts from as much of it as still fits. */
    record PlanSuggested(List<PlannedStart> plan) implements Change {}

    /** The changes that the scheduler makes. */
    sealed interface Decision extends Change {}

    /** A job starts on the first {@code width} GPUs of the block. Its claim and its promise end. */
    record JobStarted(JobId job, Block block, int width, Instant at) implements Decision {}

    /** A spot job is to be stopped and queued again. {@code cause} completes "stopped …" for its owner. */
    record JobStopped(JobId job, String cause) implements Decision {}

    /** Replaces all claims and promises, and the plan. */
    record Planned(List<Claim> claims, List<Promise> promises, List<PlannedStart> plan) implements Decision {}
}
