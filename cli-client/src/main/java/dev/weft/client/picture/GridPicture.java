package dev.weft.client.picture;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A grid to draw, with GPUs down the page and time across it. Users' text may be passed as it is. A pool too large for
 * a line per GPU gets a line per host or group of hosts, and a long horizon gets several steps to a column.
 *
 * @param rows a row for each step, and in it an owner's id or null for each GPU, numbered across {@code hosts}
 * @param stepLabels the time of each step, such as {@code 14:00}; as many are shown as fit
 */
public record GridPicture(String title, List<Host> hosts, List<List<@Nullable String>> rows, List<String> stepLabels) {
    /** The width of the page, in characters. */
    static final int COLUMNS = 100;

    private static final String GAP = "    ";

    public record Host(String name, int gpus) {}

    /** What the legend says of an id in the grid. An id with no {@code Owner} is shown as itself. */
    public record Owner(String id, String label, boolean service) {
        public static Owner job(String id, String label) {
            return new Owner(id, label, false);
        }

        public static Owner service(String id, String label) {
            return new Owner(id, label, true);
        }
    }

    /** The lines of the picture and its legend. */
    public List<String> draw(List<Owner> owners, boolean colour) {
        return drawTogether(List.of(this), owners, colour);
    }

    /** Several grids with one legend: side by side where they fit, and otherwise one above another. */
    public static List<String> drawTogether(List<GridPicture> pictures, List<Owner> owners, boolean colour) {
        int share = (COLUMNS - GAP.length() * (pictures.size() - 1)) / pictures.size();
        boolean beside = pictures.stream().allMatch(picture -> Panel.fitsUncondensed(picture, share));
        List<Panel> panels = pictures.stream()
                .map(picture -> new Panel(picture, beside ? share : COLUMNS))
                .toList();
        Legend legend = new Legend(owners, panels.stream().flatMap(Panel::cells).toList(), colour);
        List<String> lines = new ArrayList<>();
        if (beside) {
            lines.addAll(sideBySide(panels, legend));
            lines.add("");
        } else {
            for (Panel panel : panels) {
                lines.addAll(panel.lines(legend));
                lines.add("");
            }
        }
        lines.addAll(legend.lines());
        return lines.stream().map(String::stripTrailing).toList();
    }

    private static List<String> sideBySide(List<Panel> panels, Legend legend) {
        List<String> joined = new ArrayList<>();
        int indent = 0;
        for (Panel panel : panels) {
            List<String> lines = panel.lines(legend);
            while (joined.size() < lines.size()) {
                joined.add(" ".repeat(indent));
            }
            for (int i = 0; i < joined.size(); i++) {
                joined.set(i, joined.get(i) + (i < lines.size() ? lines.get(i) : " ".repeat(panel.width())) + GAP);
            }
            indent += panel.width() + GAP.length();
        }
        return joined;
    }
}
