package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;

/** A problem with what the planner precomputes from it. The package refers to a job by its index in {@link #jobs}. */
final class PreparedProblem {
    private final Problem problem;
    private final HostGroups groups;
    private final Rewards rewards;
    private final Candidate[] jobs;

    /**
     * @param maySplitJobs whether a job that one host could hold may take several smaller hosts instead
     */
    PreparedProblem(Problem problem, boolean maySplitJobs) {
        this.problem = problem;
        groups = new HostGroups(problem.hosts(), maySplitJobs);
        rewards = new Rewards(problem);
        jobs = Candidate.allOf(problem, rewards, groups);
    }

    Problem problem() {
        return problem;
    }

    HostGroups groups() {
        return groups;
    }

    Rewards rewards() {
        return rewards;
    }

    /** Highest priority first, and then as listed. */
    Candidate[] jobs() {
        return jobs;
    }

    int steps() {
        return problem.steps();
    }

    int[] peaks() {
        return problem.services().stream().mapToInt(ServiceDemand::peak).toArray();
    }

    /** What the jobs would earn if each had the cluster to itself. */
    double idealValue() {
        double value = 0;
        for (Candidate job : jobs) {
            value += job.idealReward();
        }
        return value;
    }
}
