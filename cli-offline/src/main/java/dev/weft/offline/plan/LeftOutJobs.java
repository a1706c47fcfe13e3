package dev.weft.offline.plan;

import static dev.weft.offline.plan.PlanFormat.count;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Says why each job is missing from a plan. It reads the finished grid, so a reason is true whichever policy drew it. */
final class LeftOutJobs {
    private static final int MAX_NAMES = 3;

    record Reason(String job, String code, String message) {}

    private record Run(JobDemand job, int start, int end, int width) {}

    private final Problem problem;
    private final PlanPolicy policy;
    private final List<Run> runs;
    private final FreeBlockDurations inGrid;
    private final FreeBlockDurations withoutNewJobs;
    private final FreeBlockDurations inEmptyPool;
    private final int gpus;
    private final long peaks;
    private final int overhang;
    private final int inheritedOverhang;

    private LeftOutJobs(Problem problem, PlanPolicy.Result result, Grid grid, int maxWidth) {
        this.problem = problem;
        policy = result.policy();
        Map<String, JobDemand> jobs = problem.jobs().stream().collect(toMap(JobDemand::id, job -> job));
        runs = result.plan().jobs().stream()
                .map(placed -> run(
                        requireNonNull(jobs.get(placed.job())),
                        placed.startStep(),
                        placed.gpus().size()))
                .sorted(Comparator.comparingDouble(run -> -problem.work(run.job())))
                .toList();
        Set<String> newJobs = runs.stream()
                .filter(run -> !run.job().isInherited())
                .map(run -> run.job().id())
                .collect(toSet());
        inGrid = new FreeBlockDurations(problem, grid, owner -> false, maxWidth);
        withoutNewJobs = new FreeBlockDurations(problem, grid, newJobs::contains, maxWidth);
        inEmptyPool = new FreeBlockDurations(problem, grid, owner -> true, maxWidth);
        gpus = problem.gpus();
        peaks = problem.services().stream().mapToLong(ServiceDemand::peak).sum();
        overhang = runs.stream().filter(this::overhangs).mapToInt(Run::width).sum();
        inheritedOverhang = runs.stream()
                .filter(run -> overhangs(run) && run.job().isInherited())
                .mapToInt(Run::width)
                .sum();
    }

    /** In the order of the scenario's jobs. */
    static List<Reason> explain(Problem problem, PlanPolicy.Result result, Grid grid) {
        Set<String> placed =
                result.plan().jobs().stream().map(Plan.Placement::job).collect(toSet());
        List<JobDemand> missing = problem.jobs().stream()
                .filter(job -> !placed.contains(job.id()))
                .toList();
        if (missing.isEmpty()) {
            return List.of();
        }
        int maxWidth = missing.stream().mapToInt(job -> job.gpus().max()).max().orElseThrow();
        return missing.stream()
                .map(new LeftOutJobs(problem, result, grid, maxWidth)::reason)
                .toList();
    }

    private Reason reason(JobDemand job) {
        if (job.earliestStep() >= problem.steps()) {
            return new Reason(
                    job.id(),
                    "after_horizon",
                    "It may not start before step %s, and the last step is %s."
                            .formatted(job.earliestStep(), problem.steps() - 1));
        }
        int[] widths = Arrays.stream(job.gpus().widths())
                .filter(width -> inEmptyPool.freeSteps(0, width) > 0)
                .toArray();
        if (widths.length == 0) {
            return new Reason(
                    job.id(),
                    "no_such_block",
                    "It needs %s GPUs, which is neither part of one host (at most %s) nor whole hosts (%s GPUs in all)."
                            .formatted(
                                    Arrays.stream(job.gpus().widths())
                                            .mapToObj(String::valueOf)
                                            .collect(joining(" or ")),
                                    Collections.max(problem.hosts()),
                                    gpus));
        }
        Optional<Run> possible = firstRun(job, widths, inGrid, gpus - peaks - overhang);
        if (possible.isPresent()) {
            String rule = switch (policy) {
                case FIFO -> "FIFO keeps to the order of arrival and to the services' reservations";
                case LIVE -> "the live scheduler decides step by step, and was then keeping those GPUs for other work";
                case FAST, FULL -> "the search ended before it tried that";
            };
            return new Reason(
                    job.id(), "passed_over", "It would fit %s, but %s.".formatted(where(possible.get()), rule));
        }
        Optional<Run> displaced = firstRun(job, widths, withoutNewJobs, gpus - peaks - inheritedOverhang);
        if (displaced.isPresent()) {
            return new Reason(
                    job.id(),
                    "crowded_out",
                    "It could run %s, but that time went to %s.%s"
                            .formatted(
                                    where(displaced.get()),
                                    competingJobs(displaced.get()),
                                    lateStart(job, widths, inGrid, overhang)));
        }
        Run narrowest = run(job, job.earliestStep(), widths[0]);
        int longest = IntStream.range(job.earliestStep(), problem.steps())
                .map(start -> withoutNewJobs.freeSteps(start, widths[0]))
                .max()
                .orElseThrow();
        return new Reason(
                job.id(),
                "no_room",
                "It needs %s for %s%s; beside the services and running jobs, such a block lasts %s at most.%s"
                        .formatted(
                                count(widths[0], "GPU"),
                                count(narrowest.end() - narrowest.start(), "step"),
                                widths.length > 1 ? ", and fits no better wider" : "",
                                count(longest, "step"),
                                lateStart(job, widths, withoutNewJobs, inheritedOverhang)));
    }

    /**
     * The earliest run that fits in {@code freeBlocks}. A job may run past the horizon only on {@code roomPastHorizon}
     * GPUs or fewer.
     */
    private Optional<Run> firstRun(JobDemand job, int[] widths, FreeBlockDurations freeBlocks, long roomPastHorizon) {
        Run first = null;
        for (int width : widths) {
            int length = problem.length(job, width);
            int latest = problem.steps() - (width <= roomPastHorizon ? 1 : length);
            for (int start = job.earliestStep(); start <= latest && (first == null || start < first.start()); start++) {
                if (freeBlocks.freeSteps(start, width) >= Math.min(length, problem.steps() - start)) {
                    first = run(job, start, width);
                }
            }
        }
        return Optional.ofNullable(first);
    }

    /**
     * A sentence for a job that would fit, except that it would hold too many GPUs past the horizon. Otherwise empty.
     */
    private String lateStart(JobDemand job, int[] widths, FreeBlockDurations freeBlocks, int keptByJobs) {
        return firstRun(job, widths, freeBlocks, gpus)
                .map(run -> " From step %s it would keep %s past the horizon, where the services' peaks%s leave %s."
                        .formatted(
                                run.start(),
                                count(run.width(), "GPU"),
                                keptByJobs > 0
                                        ? " (%s) and other jobs (%s)".formatted(peaks, keptByJobs)
                                        : " (" + peaks + ")",
                                Math.max(0, gpus - peaks - keptByJobs)))
                .orElse("");
    }

    private String competingJobs(Run wanted) {
        List<String> names = runs.stream()
                .filter(run -> !run.job().isInherited() && run.start() < wanted.end() && wanted.start() < run.end())
                .limit(MAX_NAMES + 1)
                .map(run -> PlanFormat.withPriority(run.job()))
                .toList();
        return names.stream().limit(MAX_NAMES).collect(joining(", ")) + (names.size() > MAX_NAMES ? " and others" : "");
    }

    private static String where(Run run) {
        return "on %s for %s from step %s"
                .formatted(count(run.width(), "GPU"), count(run.end() - run.start(), "step"), run.start());
    }

    private Run run(JobDemand job, int start, int width) {
        return new Run(job, start, start + problem.length(job, width), width);
    }

    private boolean overhangs(Run run) {
        return run.end() > problem.steps();
    }
}
