package dev.weft.scheduling.fast;

import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Problem;
import java.util.ArrayList;
import java.util.List;

/** A job that the planner may place, with the shapes (width and length) in which it can run. */
final class Candidate {
    private final JobDemand job;
    private final int earliest;
    private final Shape[] shapes;
    private final double idealReward;

    private Candidate(JobDemand job, Shape[] shapes, Rewards rewards) {
        this.job = job;
        this.shapes = shapes;
        earliest = Math.max(0, job.earliestStep());
        idealReward = rewards.of(shapes[0], earliest);
    }

    /** The jobs that could run within the horizon, highest priority first. Ties keep the problem's order. */
    static Candidate[] allOf(Problem problem, Rewards rewards, HostGroups groups) {
        List<Candidate> candidates = new ArrayList<>(problem.jobs().size());
        List<Shape> shapes = new ArrayList<>();
        for (JobDemand job : problem.jobs()) {
            if (job.isInherited() || job.earliestStep() >= problem.steps()) {
                continue;
            }
            shapes.clear();
            int[] widths = job.gpus().widths();
            for (int i = widths.length - 1; i >= 0; i--) {
                if (groups.canHold(widths[i])) {
                    shapes.add(rewards.shape(job, widths[i]));
                }
            }
            if (!shapes.isEmpty()) {
                candidates.add(new Candidate(job, shapes.toArray(new Shape[0]), rewards));
            }
        }
        candidates.sort((a, b) -> Double.compare(b.job.priority(), a.job.priority()));
        return candidates.toArray(new Candidate[0]);
    }

    JobDemand job() {
        return job;
    }

    /** In GPU-steps, at its narrowest width. */
    double work() {
        Shape narrowest = shapes[shapes.length - 1];
        return (double) narrowest.width() * narrowest.length();
    }

    int earliest() {
        return earliest;
    }

    /** Widest first. There is at least one. */
    Shape[] shapes() {
        return shapes;
    }

    /** What it would earn at its widest and earliest, with the cluster to itself. */
    double idealReward() {
        return idealReward;
    }
}
