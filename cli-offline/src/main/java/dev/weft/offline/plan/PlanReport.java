package dev.weft.offline.plan;

import static dev.weft.offline.plan.PlanFormat.count;
import static dev.weft.offline.plan.PlanFormat.decimal;
import static dev.weft.offline.plan.PlanFormat.plain;

import dev.weft.client.console.Text;
import dev.weft.client.picture.GridPicture;
import dev.weft.client.picture.GridPicture.Owner;
import dev.weft.offline.svg.SvgPicture;
import dev.weft.optimizer.BoundedPlan;
import dev.weft.scheduling.fifo.FifoPlanner;
import dev.weft.scheduling.model.Grid;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import dev.weft.simulator.scenario.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Formats a plan for people: its grid and its scores, beside FIFO's if FIFO has a plan. */
final class PlanReport {
    private static final int MAX_REASONS = 40;
    /** As many whole words as fit the page after an indent. */
    private static final Pattern LINE = Pattern.compile("\\S.{0,95}(?= |$)|\\S+");

    private final Scenario scenario;
    private final Problem problem;
    private final Optional<String> whyNoFifo;
    private final List<PlanPolicy.Result> results;

    /** The last result is the one that was asked for. */
    PlanReport(Scenario scenario, List<PlanPolicy.Result> results) {
        this.scenario = scenario;
        this.results = results;
        problem = scenario.problem();
        whyNoFifo = FifoPlanner.whyUndefined(problem);
    }

    String svg() {
        return SvgPicture.draw(
                summary(),
                problem,
                times(),
                results.stream()
                        .map(result -> new SvgPicture.Panel(result.policy().title(), result.plan(), result.score()))
                        .toList());
    }

    List<String> lines(List<LeftOutJobs.Reason> leftOut, boolean colour) {
        PlanPolicy.Result asked = results.get(results.size() - 1);
        List<String> lines = new ArrayList<>();
        lines.add(summary());
        lines.add("");
        lines.addAll(
                GridPicture.drawTogether(results.stream().map(this::picture).toList(), owners(), colour));
        lines.add("");
        lines.addAll(scores());
        asked.proof().ifPresent(proof -> lines.addAll(List.of("", verdict(proof))));
        whyNoFifo.ifPresent(reason ->
                lines.addAll(List.of("", "No comparison, as FIFO is undefined here:", Text.printable(reason) + ".")));
        lines.addAll(reasons(asked.policy(), leftOut));
        return lines;
    }

    private static String verdict(BoundedPlan proof) {
        return "Proven bound: no legal grid has an objective above %s%s."
                .formatted(decimal(proof.bound()), proof.optimal() ? ", so this one is optimal" : "");
    }

    private static List<String> reasons(PlanPolicy policy, List<LeftOutJobs.Reason> leftOut) {
        if (leftOut.isEmpty()) {
            return List.of();
        }
        List<String> lines =
                new ArrayList<>(List.of("", policy.title() + " leaves out " + count(leftOut.size(), "job") + ":"));
        leftOut.stream()
                .limit(MAX_REASONS)
                .forEach(reason -> lines.addAll(wrapped(Text.printable(reason.job() + ": " + reason.message()))));
        if (leftOut.size() > MAX_REASONS) {
            lines.add("  and " + (leftOut.size() - MAX_REASONS) + " more, which --json lists");
        }
        return lines;
    }

    private static List<String> wrapped(String text) {
        List<String> lines = new ArrayList<>();
        LINE.matcher(text)
                .results()
                .forEach(line -> lines.add(
                        (lines.isEmpty() ? "  " : "    ") + line.group().strip()));
        return lines;
    }

    private String summary() {
        return "%s: %s on %s, %s, %s, %s of %s min"
                .formatted(
                        Text.printable(scenario.name()),
                        count(problem.gpus(), "GPU"),
                        count(problem.hosts().size(), "host"),
                        count(problem.jobs().size(), "job"),
                        count(problem.services().size(), "service"),
                        count(problem.steps(), "step"),
                        plain(problem.stepMinutes()));
    }

    private GridPicture picture(PlanPolicy.Result result) {
        List<GridPicture.Host> hosts = IntStream.range(0, problem.hosts().size())
                .mapToObj(host ->
                        new GridPicture.Host("host " + host, problem.hosts().get(host)))
                .toList();
        return new GridPicture(
                result.policy().title(), hosts, Grid.of(problem, result.plan()).rows(), times());
    }

    private List<String> times() {
        return IntStream.range(0, problem.steps()).mapToObj(this::timeOf).toList();
    }

    private String timeOf(int step) {
        long minutes = Math.round(step * problem.stepMinutes());
        return problem.stepMinutes() % 60 == 0
                ? minutes / 60 + "h"
                : String.format(Locale.ROOT, "%d:%02d", minutes / 60, minutes % 60);
    }

    private List<Owner> owners() {
        return Stream.concat(
                        problem.services().stream()
                                .map(service -> Owner.service(service.id(), service.id() + " (service)")),
                        problem.jobs().stream().map(job -> Owner.job(job.id(), PlanFormat.withPriority(job))))
                .toList();
    }

    private List<String> scores() {
        return List.of(
                row("", results.stream().map(result -> result.policy().title())),
                scoreRow("utilization", score -> decimal(score.utilization()) + "%"),
                scoreRow("value", score -> decimal(score.value())),
                scoreRow("shortfall", score -> String.valueOf(score.shortfall())),
                scoreRow("objective", score -> decimal(score.objective())),
                scoreRow(
                        "completed",
                        score -> score.completed() + " of " + problem.jobs().size()));
    }

    private String scoreRow(String name, Function<Score, String> figure) {
        return row(name, results.stream().map(PlanPolicy.Result::score).map(figure));
    }

    private static String row(String name, Stream<String> figures) {
        return figures.map(" %14s"::formatted).reduce("%-11s".formatted(name), String::concat);
    }
}
