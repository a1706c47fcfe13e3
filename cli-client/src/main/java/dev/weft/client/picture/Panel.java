package dev.weft.client.picture;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One grid, scaled to a width: its title, a time axis and a line for each band of GPUs. */
final class Panel {
    /** In characters. */
    private static final int MAX_CELL_WIDTH = 3;

    /** Steps between labels on the axis, in the order tried: they divide a day evenly. */
    private static final int[] ROUND_STRIDES = {1, 2, 3, 4, 6, 12, 24};

    private final GridPicture picture;
    private final List<GpuBand> bands;
    private final int margin;
    private final int stepsPerCell;
    private final int cellsAcross;
    private final int cellWidth;
    private final int width;
    private final List<List<Cell>> cells;

    Panel(GridPicture picture, int columns) {
        this.picture = picture;
        bands = GpuBand.of(picture.hosts());
        margin = margin(bands);
        int steps = picture.rows().size();
        int room = columns - margin;
        stepsPerCell = Math.max(1, (steps + room - 1) / room);
        cellsAcross = (steps + stepsPerCell - 1) / stepsPerCell;
        cellWidth = Math.min(MAX_CELL_WIDTH, room / Math.max(1, cellsAcross));
        width = columns;
        cells = bands.stream().map(this::cellsOf).toList();
    }

    static boolean fitsUncondensed(GridPicture picture, int columns) {
        return margin(GpuBand.of(picture.hosts())) + picture.rows().size() <= columns;
    }

    private static int margin(List<GpuBand> bands) {
        return 1
                + bands.stream()
                        .mapToInt(band -> Labels.width(band.label()))
                        .max()
                        .orElse(0);
    }

    private List<Cell> cellsOf(GpuBand band) {
        int steps = picture.rows().size();
        return IntStream.range(0, cellsAcross)
                .mapToObj(i -> picture.rows().subList(i * stepsPerCell, Math.min(steps, (i + 1) * stepsPerCell)))
                .map(rows -> Cell.of(rows, band.firstGpu(), band.gpus()))
                .toList();
    }

    Stream<Cell> cells() {
        return cells.stream().flatMap(List::stream);
    }

    int width() {
        return width;
    }

    /** Each line fills the panel's width on screen. */
    List<String> lines(Legend legend) {
        List<String> lines = new ArrayList<>();
        lines.add(legend.heading(Labels.fit(picture.title(), width)));
        lines.add(Labels.fit(" ".repeat(margin) + axis(), width));
        String rest = " ".repeat(width - margin - cellsAcross * cellWidth);
        for (int band = 0; band < bands.size(); band++) {
            lines.add(Labels.fit(bands.get(band).label(), margin) + legend.paint(cells.get(band), cellWidth) + rest);
        }
        return lines;
    }

    private String axis() {
        int needed =
                1 + picture.stepLabels().stream().mapToInt(Labels::width).max().orElse(0);
        int stride = IntStream.of(ROUND_STRIDES)
                .filter(round -> round * cellWidth >= needed)
                .findFirst()
                .orElse(needed);
        StringBuilder axis = new StringBuilder();
        for (int cell = 0; cell < cellsAcross && cell * cellWidth + needed <= width - margin + 1; cell += stride) {
            axis.append(Labels.fit(picture.stepLabels().get(cell * stepsPerCell), stride * cellWidth));
        }
        return axis.toString().stripTrailing();
    }
}
