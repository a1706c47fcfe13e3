package dev.weft.scheduling.model;

import java.util.List;

/**
 * The input of a planner. GPUs are numbered from 0 across the hosts.
 *
 * @param hosts each host's GPU count
 * @param decay the factor by which each step of delay multiplies the value of work
 * @param jobs in order of precedence, which breaks ties; for {@code fifo} it is the order of arrival
 * @param holds GPUs that the planner must leave alone for a time. Scenarios have none.
 * @param keptPastHorizon GPUs that must stay free of new jobs past the horizon, in addition to the services' peaks
 */
public record Problem(
        List<Integer> hosts,
        int steps,
        double stepMinutes,
        double decay,
        double shortfallWeight,
        List<ServiceDemand> services,
        List<JobDemand> jobs,
        List<Hold> holds,
        int keptPastHorizon) {
    /** A host's GPUs fit one 64-bit mask. */
    public static final int MAX_HOST_GPUS = Long.SIZE;

    public static final int TOP_PRIORITY = 10;

    /** In steps. Far beyond any horizon, and small enough that a start plus a length fits an int. */
    private static final int MAX_LENGTH = 1 << 30;

    /** In steps. Keeps a rounding error in the division from costing a job one more step. */
    private static final double ROUNDING_SLACK = 1e-9;

    public Problem(
            List<Integer> hosts,
            int steps,
            double stepMinutes,
            double decay,
            double shortfallWeight,
            List<ServiceDemand> services,
            List<JobDemand> jobs,
            List<Hold> holds) {
        this(hosts, steps, stepMinutes, decay, shortfallWeight, services, jobs, holds, 0);
    }

    public Problem withJobs(List<JobDemand> others) {
        return new Problem(hosts, steps, stepMinutes, decay, shortfallWeight, services, others, holds, keptPastHorizon);
    }

    public int gpus() {
        return hosts.stream().mapToInt(Integer::intValue).sum();
    }

    /** A job's work, in GPU-steps. */
    public double work(JobDemand job) {
        return job.gpuHours() * 60 / stepMinutes;
    }

    /** The steps for which a job holds {@code width} GPUs: at least one. */
    public int length(JobDemand job, int width) {
        return (int) Math.min(MAX_LENGTH, Math.max(1, Math.ceil(work(job) / width - ROUNDING_SLACK)));
    }

    /** How many GPUs jobs may hold past the horizon. Every service is assumed to need its peak again then. */
    public int overhangRoom() {
        return (int) Math.max(
                0,
                gpus()
                        - keptPastHorizon
                        - services.stream().mapToLong(ServiceDemand::peak).sum());
    }

    /** What one GPU-step of unmet demand costs. */
    public double shortfallPrice() {
        return shortfallWeight * TOP_PRIORITY;
    }
}
