package dev.weft.offline.svg;

import dev.weft.client.picture.Labels;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.Score;
import java.util.List;
import java.util.Locale;

/** Plans of one problem side by side, as an SVG image. It has its own background, light or dark as the viewer prefers. */
public final class SvgPicture {
    // In pixels.
    private static final int MARGIN = 24;
    private static final int GPU_AXIS = 22;
    private static final int PANEL_WIDTH = GPU_AXIS + SvgGrid.WIDTH + MARGIN;
    private static final int GRID_TOP = 136;
    private static final int LEGEND_OFFSET = 52;
    private static final int LEGEND_WIDTH = 2 * PANEL_WIDTH;
    private static final int FIGURE_WIDTH = 124;

    private static final int MAX_HEADING = 130;

    private static final String STYLE = """
            <style>
            text { font: 12px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #59636e }
            .page { fill: #fff; stroke: #d1d9e0 } .free { fill: #eff2f5 } .edge { stroke: #59636e }
            .title { font-size: 15px; font-weight: 600; fill: #1f2328 }
            .figure { font-size: 22px; font-weight: 600; fill: #1f2328 }
            .tick { font-size: 10px } .name { font-size: 11px; text-anchor: middle }
            .busy { fill: #f2a93b } .idle { fill: url(#idle) } .hatch { stroke: #f2a93b; stroke-width: 1.5 }
            .low { fill: #b6d7f7 } .middle { fill: #6fadec } .high { fill: #2b6fcd } .top { fill: #1c479c }
            .on-light { fill: #10233f } .on-dark { fill: #fff }
            @media (prefers-color-scheme: dark) {
              text { fill: #9198a1 } .title, .figure { fill: #f0f6fc }
              .page { fill: #0d1117; stroke: #3d444d } .free { fill: #1b212a } .edge { stroke: #9198a1 }
            }
            </style>
            <defs><pattern id="idle" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <line class="hatch" x1="2.5" x2="2.5" y2="5" opacity=".6"/></pattern></defs>""";

    public record Panel(String title, Plan plan, Score score) {}

    private SvgPicture() {}

    /** {@code stepLabels} has the time of each step. Users' text may be passed as it is. */
    public static String draw(String heading, Problem problem, List<String> stepLabels, List<Panel> panels) {
        Svg svg = new Svg();
        SvgGrid grid = new SvgGrid(svg, problem, stepLabels);
        int width = MARGIN + Math.max(LEGEND_WIDTH, panels.size() * PANEL_WIDTH);
        double legendTop = GRID_TOP + grid.height() + LEGEND_OFFSET;
        double height = legendTop + MARGIN;
        svg.add(
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$s\" height=\"%2$s\" viewBox=\"0 0 %1$s %2$s\""
                        + " role=\"img\"><title>%3$s</title>",
                width, height, heading);
        svg.add(STYLE);
        svg.add("<rect class=\"page\" x=\".5\" y=\".5\" width=\"%s\" height=\"%s\" rx=\"10\"/>", width - 1, height - 1);
        svg.add(
                "<text x=\"%s\" y=\"32\">%s</text>",
                MARGIN + GPU_AXIS, Labels.fit(heading, MAX_HEADING).strip());
        int left = MARGIN + GPU_AXIS;
        for (Panel panel : panels) {
            svg.add("<g transform=\"translate(%s %s)\">", left, GRID_TOP);
            figures(svg, panel, problem);
            grid.draw(panel.plan());
            svg.add("</g>");
            left += PANEL_WIDTH;
        }
        legend(svg, legendTop);
        svg.add("</svg>");
        return svg.toString();
    }

    private static void figures(Svg svg, Panel panel, Problem problem) {
        Score score = panel.score();
        svg.add("<text class=\"title\" y=\"-72\">%s</text>", panel.title());
        figure(svg, 0, String.format(Locale.ROOT, "%.1f%%", score.utilization()), "utilization");
        figure(svg, 1, String.valueOf(Math.round(score.value())), "value");
        figure(svg, 2, score.completed() + " of " + problem.jobs().size(), "jobs completed");
        figure(svg, 3, String.valueOf(score.shortfall()), "unmet demand");
    }

    private static void figure(Svg svg, int column, String number, String name) {
        svg.add(
                "<text class=\"figure\" x=\"%1$s\" y=\"-38\">%2$s</text><text x=\"%1$s\" y=\"-20\">%3$s</text>",
                column * FIGURE_WIDTH, number, name);
    }

    private static void legend(Svg svg, double y) {
        int left = MARGIN + GPU_AXIS;
        svg.add("<text x=\"%s\" y=\"%s\">job priority</text>", left, y);
        int x = left + 80;
        for (SvgGrid.Shade shade : SvgGrid.Shade.values()) {
            key(svg, x, y, shade.style(), shade.priorities());
            x += 62;
        }
        key(svg, left + PANEL_WIDTH, y, "busy", "inference, serving");
        key(svg, left + PANEL_WIDTH + 150, y, "idle", "inference, held but idle");
        key(svg, left + PANEL_WIDTH + 330, y, "free", "free");
    }

    private static void key(Svg svg, int x, double y, String style, String meaning) {
        svg.add(
                "<rect class=\"%s\" x=\"%s\" y=\"%s\" width=\"16\" height=\"14\" rx=\"3\"/><text x=\"%s\" y=\"%s\">%s</text>",
                style, x, y - 11, x + 22, y, meaning);
    }
}
