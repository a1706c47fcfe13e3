package dev.weft.offline.svg;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.weft.client.picture.Labels;
import dev.weft.scheduling.model.JobDemand;
import dev.weft.scheduling.model.Plan;
import dev.weft.scheduling.model.Problem;
import dev.weft.scheduling.model.ServiceDemand;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws one plan from the origin, with GPUs down the page and time across it. */
final class SvgGrid {
    // In pixels.
    static final int WIDTH = 480;
    private static final double MAX_HEIGHT = 640;
    private static final double MAX_ROW = 32;
    private static final double GAP = 1.5;
    private static final double LETTER_WIDTH = 5.9;
    private static final double LINE_HEIGHT = 12;
    private static final double TICK_SPACING = 56;

    /** In characters. A name cut any shorter says nothing. */
    private static final int MIN_NAME = 4;

    /** A job's colour, by its priority. */
    enum Shade {
        LOW("1–3"),
        MIDDLE("4–6"),
        HIGH("7–8"),
        TOP("9–10");

        private final String priorities;

        Shade(String priorities) {
            this.priorities = priorities;
        }

        static Shade of(double priority) {
            return priority < 4 ? LOW : priority < 7 ? MIDDLE : priority < 9 ? HIGH : TOP;
        }

        String priorities() {
            return priorities;
        }

        String style() {
            return name().toLowerCase(Locale.ROOT);
        }

        String ink() {
            return compareTo(HIGH) < 0 ? "on-light" : "on-dark";
        }
    }

    /** Consecutive GPUs. */
    private record Run(int first, int gpus) {}

    private record Box(double x, double y, double width, double height) {}

    private final Svg svg;
    private final Problem problem;
    private final List<String> stepLabels;
    private final int gpus;
    private final double column;
    private final double row;

    SvgGrid(Svg svg, Problem problem, List<String> stepLabels) {
        this.svg = svg;
        this.problem = problem;
        this.stepLabels = stepLabels;
        gpus = problem.gpus();
        column = (double) WIDTH / problem.steps();
        row = Math.min(MAX_ROW, MAX_HEIGHT / gpus);
    }

    double height() {
        return row * gpus;
    }

    void draw(Plan plan) {
        svg.add("<rect class=\"free\" width=\"%s\" height=\"%s\"/>", WIDTH, height());
        Map<String, List<List<Integer>>> holdings =
                plan.services().stream().collect(toMap(Plan.ServiceHolding::service, Plan.ServiceHolding::gpusByStep));
        problem.services().forEach(service -> service(service, requireNonNull(holdings.get(service.id()))));
        Map<String, JobDemand> jobs = problem.jobs().stream().collect(toMap(JobDemand::id, job -> job));
        plan.jobs().forEach(placed -> job(requireNonNull(jobs.get(placed.job())), placed));
        axes();
    }

    private void job(JobDemand job, Plan.Placement placed) {
        int start = placed.startStep();
        int length = problem.length(job, placed.gpus().size());
        Shade shade = Shade.of(job.priority());
        svg.add(
                "<g><title>%s: priority %s, %s GPUs, steps %s to %s</title>",
                job.id(), job.priority(), placed.gpus().size(), start, start + length - 1);
        for (Run run : runs(placed.gpus())) {
            Box box = box(run, start, Math.min(length, problem.steps() - start));
            double gap = Math.min(GAP, Math.min(box.width(), box.height()) / 4);
            svg.add(
                    "<rect class=\"%s\" x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" rx=\"%s\"/>",
                    shade.style(),
                    box.x() + gap / 2,
                    box.y() + gap / 2,
                    box.width() - gap,
                    box.height() - gap,
                    2 * gap);
            name(job.id(), box, shade.ink());
        }
        svg.add("</g>");
    }

    /** Where a service holds more than its demand, its first GPUs are shown as the idle ones. */
    private void service(ServiceDemand service, List<List<Integer>> gpusByStep) {
        List<List<Integer>> idle = new ArrayList<>();
        List<List<Integer>> busy = new ArrayList<>();
        for (int step = 0; step < problem.steps(); step++) {
            List<Integer> held = gpusByStep.get(step).stream().sorted().toList();
            int spare = Math.max(0, held.size() - service.demand().get(step));
            idle.add(held.subList(0, spare));
            busy.add(held.subList(spare, held.size()));
        }
        svg.add("<g><title>%s: a service</title>", service.id());
        area("idle", boxes(idle));
        List<Box> serving = boxes(busy);
        area("busy", serving);
        serving.stream()
                .reduce((widest, box) -> box.width() > widest.width() ? box : widest)
                .ifPresent(box -> name(service.id(), box, "on-light"));
        svg.add("</g>");
    }

    /** One box for each stretch of time that a GPU is held. */
    private List<Box> boxes(List<List<Integer>> gpusByStep) {
        List<Box> boxes = new ArrayList<>();
        int[] heldSince = new int[gpus];
        BitSet before = new BitSet();
        for (int step = 0; step <= problem.steps(); step++) {
            BitSet held = new BitSet();
            if (step < problem.steps()) {
                gpusByStep.get(step).forEach(held::set);
            }
            before.xor(held);
            for (int gpu : before.stream().toArray()) {
                if (held.get(gpu)) {
                    heldSince[gpu] = step;
                } else {
                    boxes.add(box(new Run(gpu, 1), heldSince[gpu], step - heldSince[gpu]));
                }
            }
            before = held;
        }
        return boxes;
    }

    /** As one path, so that no seams show between the boxes. */
    private void area(String style, List<Box> boxes) {
        if (boxes.isEmpty()) {
            return;
        }
        svg.add("<path class=\"%s\" d=\"", style);
        for (Box box : boxes) {
            svg.add("M%1$s %2$sH%3$sV%4$sH%1$sz", box.x(), box.y(), box.x() + box.width(), box.y() + box.height());
        }
        svg.add("\"/>");
    }

    /**
     * Writes a name in its box, rotated if it fits better that way. A name that is still too long loses its middle,
     * because ids differ at the end.
     */
    private void name(String id, Box box, String ink) {
        int length = Labels.width(id);
        boolean upright = letters(box.width()) < length && box.height() > box.width();
        int room = letters(upright ? box.height() : box.width());
        if (Math.min(box.width(), box.height()) < LINE_HEIGHT || room < Math.min(length, MIN_NAME)) {
            return;
        }
        String shown = length <= room
                ? id
                : id.substring(0, id.offsetByCodePoints(0, room - MIN_NAME + 1)) + "…"
                        + id.substring(id.offsetByCodePoints(id.length(), 2 - MIN_NAME));
        svg.add(
                "<text class=\"name %s\" transform=\"translate(%s %s) rotate(%s)\" y=\"4\">%s</text>",
                ink, box.x() + box.width() / 2, box.y() + box.height() / 2, upright ? -90 : 0, shown);
    }

    private static int letters(double pixels) {
        return (int) ((pixels - 2 * GAP) / LETTER_WIDTH);
    }

    private void axes() {
        int every = (int) Math.ceil(TICK_SPACING / column);
        for (int step = 0; step < problem.steps(); step += every) {
            svg.add(
                    "<text class=\"tick\" x=\"%s\" y=\"%s\">%s</text>",
                    step * column, height() + 15, stepLabels.get(step));
        }
        every = Integer.highestOneBit(2 * (int) Math.ceil(LINE_HEIGHT / row) - 1);
        for (int gpu = 0; gpu < gpus; gpu += every) {
            svg.add(
                    "<text class=\"tick\" text-anchor=\"end\" x=\"-7\" y=\"%s\">%s</text>",
                    (gpu + 0.5) * row + 3.5, gpu);
        }
        svg.add("<text class=\"tick\" text-anchor=\"end\" x=\"-7\" y=\"-4\">GPU</text>");
        int first = 0;
        for (int size : problem.hosts()) {
            if (size * row >= LINE_HEIGHT) {
                svg.add("<path class=\"edge\" d=\"M-3 %sv%s\"/>", first * row + 2, size * row - 4);
            }
            first += size;
        }
    }

    private Box box(Run run, int start, int steps) {
        return new Box(start * column, run.first() * row, steps * column, run.gpus() * row);
    }

    private static List<Run> runs(List<Integer> gpus) {
        BitSet set = new BitSet();
        gpus.forEach(set::set);
        List<Run> runs = new ArrayList<>();
        for (int first = set.nextSetBit(0); first >= 0; first = set.nextSetBit(set.nextClearBit(first))) {
            runs.add(new Run(first, set.nextClearBit(first) - first));
        }
        return runs;
    }
}
