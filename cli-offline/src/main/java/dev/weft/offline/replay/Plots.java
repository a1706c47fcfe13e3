package dev.weft.offline.replay;

import static java.util.Objects.requireNonNull;

import dev.weft.offline.svg.Svg;
import dev.weft.simulator.report.CountOverTime;
import dev.weft.simulator.report.ReplayOutcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The report's figures. Each sets all the policies side by side. */
final class Plots {
    private static final int POINTS = 160;
    private static final int MAX_TIME_TICKS = 8;
    private static final double MINUTE = Duration.ofMinutes(1).toSeconds();
    private static final double HOUR = Duration.ofHours(1).toSeconds();
    private static final double DAY = Duration.ofDays(1).toSeconds();
    private static final List<Map.Entry<Double, String>> DELAY_TICKS = List.of(
            Map.entry(MINUTE, "1 min"),
            Map.entry(10 * MINUTE, "10 min"),
            Map.entry(HOUR, "1 h"),
            Map.entry(6 * HOUR, "6 h"),
            Map.entry(DAY, "1 day"),
            Map.entry(7 * DAY, "1 week"),
            Map.entry(60 * DAY, "60 days"));

    private final List<Findings.Entry> entries;
    private final long firstSubmit;
    private final Svg page;

    Plots(Findings findings, Svg page) {
        entries = findings.entries();
        firstSubmit = findings.trace().jobs().get(0).submit();
        this.page = page;
    }

    void draw() {
        figure("How many jobs were delayed, and how long", "Lower is better.", this::delays);
        figure(
                "Mean delay by width",
                "A good mean can hide wide jobs that starve.",
                title -> byWidth(title, LongSummaryStatistics::getAverage));
        figure(
                "Longest delay by width",
                "The worst that any one job met.",
                title -> byWidth(title, delays -> (double) delays.getMax()));
        figure(
                "Jobs waiting",
                "A stopped spot job waits again until it resumes.",
                title -> overTime(title, "jobs", ReplayOutcome::jobsWaiting));
        figure(
                "GPUs held by jobs",
                "The replay starts from an empty cluster.",
                title -> overTime(title, "GPUs", ReplayOutcome::gpusInUse));
    }

    private void figure(String title, String hint, Consumer<String> chart) {
        page.add("<figure><figcaption><h3>%s</h3>%s</figcaption>", title, hint);
        chart.accept(title);
        page.add("</figure>");
    }

    /** Delays run from minutes to days, so the axis is logarithmic. */
    private void delays(String title) {
        long longest = entries.stream()
                .mapToLong(entry -> entry.outcome().delays().getMax())
                .max()
                .orElseThrow();
        double range = Math.log(Math.max(HOUR, (double) longest + 1) / MINUTE);
        List<Chart.Tick> ticks = DELAY_TICKS.stream()
                .map(tick -> new Chart.Tick(Math.log(tick.getKey() / MINUTE) / range, tick.getValue()))
                .filter(tick -> tick.at() <= 1)
                .toList();
        chart(
                        "% of jobs",
                        outcome -> IntStream.range(0, POINTS)
                                .mapToObj(
                                        at -> outcome.percentDelayedOver(MINUTE * Math.exp(range * at / (POINTS - 1))))
                                .toList())
                .lines(title, "delayed by more than", ticks);
    }

    private void byWidth(String title, ToDoubleFunction<LongSummaryStatistics> seconds) {
        List<Integer> tops =
                List.copyOf(entries.get(0).outcome().delaysByWidth().keySet());
        chart("hours", outcome -> {
                    Map<Integer, LongSummaryStatistics> byWidth = outcome.delaysByWidth();
                    return tops.stream()
                            .map(top -> seconds.applyAsDouble(requireNonNull(byWidth.get(top))) / HOUR)
                            .toList();
                })
                .bars(
                        title,
                        "GPUs of the job",
                        tops.stream()
                                .map(top -> top <= 2 ? top.toString() : "≤" + top)
                                .toList());
    }

    private void overTime(String title, String unit, Function<ReplayOutcome, CountOverTime> timeline) {
        long lastStart = entries.stream()
                .mapToLong(entry -> entry.outcome().lastStart())
                .max()
                .orElseThrow();
        long span = Math.max((long) HOUR, lastStart - firstSubmit);
        boolean inDays = span > 3 * DAY;
        double length = span / (inDays ? DAY : HOUR);
        double step = Chart.roundStep(length, MAX_TIME_TICKS);
        List<Chart.Tick> ticks = new ArrayList<>();
        for (int tick = 0; tick * step <= length; tick++) {
            ticks.add(new Chart.Tick(tick * step / length, Chart.number(tick * step)));
        }
        chart(
                        unit,
                        outcome -> Arrays.stream(timeline.apply(outcome).means(firstSubmit, firstSubmit + span, POINTS))
                                .boxed()
                                .toList())
                .lines(title, (inDays ? "days" : "hours") + " from the first submission", ticks);
    }

    private Chart chart(String unit, Function<ReplayOutcome, List<Double>> values) {
        return new Chart(
                page,
                unit,
                entries.stream()
                        .map(entry -> new Chart.Series(entry.key(), values.apply(entry.outcome())))
                        .toList());
    }
}
