package dev.weft.offline.replay;

import dev.weft.offline.svg.Svg;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.DoubleStream;

/** Draws lines or bars above a zero line. The page's style sheet colours each series by its key. */
final class Chart {
    private static final int WIDTH = 520;
    private static final int HEIGHT = 270;
    private static final double LEFT = 52;
    private static final double RIGHT = WIDTH - 22;
    private static final double TOP = 26;
    private static final double BOTTOM = HEIGHT - 44;
    private static final int MAX_GRID_LINES = 5;
    private static final double MAX_BAR_WIDTH = 36;

    /** The part of a group's room that its bars fill. */
    private static final double BAR_SHARE = 0.8;

    /** The values are evenly spaced from left to right. */
    record Series(String key, List<Double> values) {}

    /** A label below the plot, {@code at} a share of its width. */
    record Tick(double at, String label) {}

    private final Svg svg;
    private final List<Series> series;
    private final String unit;
    private final double step;
    private final double ceiling;

    Chart(Svg svg, String unit, List<Series> series) {
        this.svg = svg;
        this.unit = unit;
        this.series = series;
        double most = series.stream().flatMap(one -> one.values().stream()).reduce(0.0, Math::max);
        step = roundStep(most > 0 ? most : 1, MAX_GRID_LINES);
        ceiling = step * Math.max(1, Math.ceil(most / step));
    }

    /** The least of 1, 2, 5, 10 and so on that cuts a range into at most so many parts. */
    static double roundStep(double range, int parts) {
        double decade = Math.pow(10, Math.floor(Math.log10(range / parts)));
        return DoubleStream.of(1, 2, 5)
                .map(factor -> factor * decade)
                .filter(candidate -> candidate * parts >= range)
                .findFirst()
                .orElse(10 * decade);
    }

    static String number(double value) {
        return new BigDecimal(value, new MathContext(3)).stripTrailingZeros().toPlainString();
    }

    void lines(String title, String axis, List<Tick> ticks) {
        open(title, axis, ticks);
        // The first series is the one under test, so it is drawn last, on top.
        for (int index = series.size() - 1; index >= 0; index--) {
            List<Double> values = series.get(index).values();
            var points = new StringJoiner(" ");
            for (int at = 0; at < values.size(); at++) {
                points.add(String.format(Locale.ROOT, "%.1f,%.1f", x(at / (values.size() - 1.0)), y(values.get(at))));
            }
            svg.add("<polyline class=\"%s\" points=\"%s\"/>", series.get(index).key(), points);
        }
        svg.add("</svg>");
    }

    void bars(String title, String axis, List<String> groups) {
        Tick[] ticks = new Tick[groups.size()];
        Arrays.setAll(ticks, group -> new Tick((group + 0.5) / groups.size(), groups.get(group)));
        open(title, axis, List.of(ticks));
        double width = Math.min(MAX_BAR_WIDTH, BAR_SHARE * (RIGHT - LEFT) / groups.size() / series.size());
        for (int index = 0; index < series.size(); index++) {
            Series one = series.get(index);
            for (int group = 0; group < groups.size(); group++) {
                double value = one.values().get(group);
                svg.add(
                        "<rect class=\"%s\" x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\"><title>%s: %s %s</title></rect>",
                        one.key(),
                        x(ticks[group].at()) + (index - series.size() / 2.0) * width,
                        y(value),
                        width - 1,
                        BOTTOM - y(value),
                        one.key(),
                        number(value),
                        unit);
            }
        }
        svg.add("</svg>");
    }

    private void open(String title, String axis, List<Tick> ticks) {
        svg.add("<svg viewBox=\"0 0 %s %s\" role=\"img\" aria-label=\"%s\">", WIDTH, HEIGHT, title);
        svg.add("<text x=\"0\" y=\"12\">%s</text>", unit);
        for (int line = 0; line <= Math.round(ceiling / step); line++) {
            double y = y(line * step);
            svg.add("<line x1=\"%s\" x2=\"%s\" y1=\"%s\" y2=\"%s\"/>", LEFT, RIGHT, y, y);
            svg.add("<text x=\"%s\" y=\"%s\" text-anchor=\"end\">%s</text>", LEFT - 6, y + 4, number(line * step));
        }
        ticks.forEach(tick -> centred(x(tick.at()), BOTTOM + 18, tick.label()));
        centred(x(0.5), HEIGHT - 6, axis);
    }

    private void centred(double x, double y, String text) {
        svg.add("<text x=\"%s\" y=\"%s\" text-anchor=\"middle\">%s</text>", x, y, text);
    }

    private static double x(double share) {
        return LEFT + share * (RIGHT - LEFT);
    }

    private double y(double value) {
        return BOTTOM - value / ceiling * (BOTTOM - TOP);
    }
}
