package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;

/** A problem in the planner's own terms. Jobs are known by their index here. */
final class Setting {
    private final Problem problem;
    private final Racks racks;
    private final Rewards rewards;
    private final Candidate[] jobs;

    /** @param splits whether a job that one host could hold may take several small ones instead */
    Setting(Problem problem, boolean splits) {
        this.problem = problem;
        racks = new Racks(problem.hosts(), splits);
        rewards = new Rewards(problem);
        jobs = Candidate.allOf(problem, rewards, racks);
    }

    Problem problem() {
        return problem;
    }

    Racks racks() {
        return racks;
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
