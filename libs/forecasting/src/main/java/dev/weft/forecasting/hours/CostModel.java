package dev.weft.forecasting.hours;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Predicts a task's GPU-hours without any job history, from a curve fitted to measured runs for each type, method and
 * adapter.
 */
public final class CostModel {
    private static final double SECONDS_PER_HOUR = 3600;

    /** How long a task took on one GPU. */
    public record Measurement(GpuSpeed gpu, Task task, double seconds) {}

    private record TaskKind(String type, String method, String adapter) {
        static TaskKind of(Task task) {
            return new TaskKind(task.type(), task.method(), task.adapter());
        }
    }

    private final Map<TaskKind, CostCurve> curves;

    public CostModel(List<Measurement> measurements) {
        curves = measurements.stream()
                .collect(Collectors.groupingBy(
                        measured -> TaskKind.of(measured.task()),
                        Collectors.collectingAndThen(Collectors.toList(), CostModel::fit)));
    }

    private static CostCurve fit(List<Measurement> runs) {
        return CostCurve.fit(runs.stream()
                .map(run ->
                        new CostCurve.Point(drivers(run.task()), run.seconds() * limitingSpeed(run.task(), run.gpu())))
                .toList());
    }

    /** Empty if no task of this kind was measured, or if the task lacks a number that its cost depends on. */
    public Optional<Double> gpuHours(Task task, GpuSpeed gpu) {
        return Optional.ofNullable(curves.get(TaskKind.of(task)))
                .filter(curve -> task.parametersB() > 0)
                .map(curve -> curve.at(drivers(task)) / limitingSpeed(task, gpu) / SECONDS_PER_HOUR)
                .filter(hours -> hours > 0 && Double.isFinite(hours));
    }

    /** How many times as long the task takes on {@code gpu} as on {@code other}, by their published peaks. */
    public static double slowdown(Task task, GpuSpeed gpu, GpuSpeed other) {
        return limitingSpeed(task, other) / limitingSpeed(task, gpu);
    }

    /** The amounts that the time grows with. The first is overhead, which does not depend on the model's size. */
    private static double[] drivers(Task task) {
        double size = task.parametersB();
        if (task.type().equals("quantization")) {
            return new double[] {1, size};
        } else if (task.method().equals("generate")) {
            // Each step reads all the weights once, however many sequences it extends.
            double steps = task.tokens() / task.batch();
            return new double[] {steps, steps * size, task.tokens() * size};
        }
        return new double[] {task.tokens(), task.tokens() * size};
    }

    /**
     * Generation and round-to-nearest quantization are bound by memory bandwidth, and the other methods by arithmetic.
     */
    private static double limitingSpeed(Task task, GpuSpeed gpu) {
        boolean memoryBound = task.method().equals("generate") || task.method().equals("rtn");
        return memoryBound ? gpu.gigabytesPerSecond() : gpu.teraflops();
    }
}
