package dev.weft.optimizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A problem, with what all its models need computed once. */
final class ProblemInstance {
    private final Problem problem;
    private final HostLayout hosts;
    private final Map<String, JobDemand> jobs;
    private final List<JobDemand> waiting;
    private final List<Plan.Placement> inherited;
    private final long maxWidth;
    private final double[] decayAt;
    private final double[] decayBefore;

    ProblemInstance(Problem problem) {
        this.problem = problem;
        hosts = new HostLayout(problem.hosts());
        jobs = problem.jobs().stream().collect(toMap(JobDemand::id, job -> job));
        waiting = problem.jobs().stream()
                .filter(job -> !job.isInherited() && earliest(job) < problem.steps())
                .toList();
        inherited = problem.jobs().stream()
                .filter(JobDemand::isInherited)
                .map(job -> new Plan.Placement(
                        job.id(), 0, job.running().stream().sorted().toList()))
                .toList();
        maxWidth = hosts.gpus()
                - problem.services().stream().mapToLong(ServiceDemand::minGpus).sum();
        decayAt = new double[problem.steps() + 1];
        decayBefore = new double[problem.steps() + 1];
        for (int step = 0; step < problem.steps(); step++) {
            decayAt[step] = Math.pow(problem.decay(), step);
            decayBefore[step + 1] = decayBefore[step] + decayAt[step];
        }
    }

    Problem problem() {
        return problem;
    }

    int steps() {
        return problem.steps();
    }

    HostLayout hosts() {
        return hosts;
    }

    /** The jobs that are not running, and may start within the horizon. */
    List<JobDemand> waiting() {
        return waiting;
    }

    List<Plan.Placement> inherited() {
        return inherited;
    }

    JobDemand job(Plan.Placement placed) {
        return requireNonNull(jobs.get(placed.job()));
    }

    static int earliest(JobDemand job) {
        return Math.max(0, job.earliestStep());
    }

    int[] widths(JobDemand job) {
        return Arrays.stream(job.gpus().widths())
                .filter(width -> width <= maxWidth)
                .toArray();
    }

    List<RunOption> options(JobDemand job) {
        List<RunOption> options = new ArrayList<>();
        for (int width : widths(job)) {
            for (int start = earliest(job); start < steps(); start++) {
                options.add(option(job, start, width));
            }
        }
        return options;
    }

    RunOption option(JobDemand job, int start, int width) {
        int length = problem.length(job, width);
        int fullSteps = Math.min(length - 1, steps() - start);
        double inLastStep = start + length <= steps() ? problem.work(job) - (double) fullSteps * width : 0;
        double work = width * decayBefore[fullSteps] + inLastStep * decayAt[fullSteps];
        return new RunOption(start, start + length, width, job.priority() * decayAt[start] * work);
    }

    RunOption option(Plan.Placement placed) {
        return option(job(placed), placed.startStep(), placed.gpus().size());
    }

    double value(List<Plan.Placement> placements) {
        return placements.stream()
                .mapToDouble(placed -> option(placed).reward())
                .sum();
    }

    /** How many GPUs other jobs may still hold past the horizon, if these are placed. */
    int overhangRoomBeside(List<Plan.Placement> placements) {
        int taken = placements.stream()
                .map(this::option)
                .filter(option -> option.end() > steps())
                .mapToInt(RunOption::width)
                .sum();
        return Math.max(0, problem.overhangRoom() - taken);
    }
}
