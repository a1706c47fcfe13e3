package dev.weft.client.fleet;

import static java.util.stream.Collectors.joining;

import dev.weft.client.command.DisplayFormat;
import dev.weft.client.console.Text;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.json.ByteSizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The lines below a grid for what its cells cannot show: all the fractions on a GPU, and the jobs that hold none. */
final class GridNotes {
    /** An array may have thousands of CPU jobs. */
    private static final int MAX_NAMED = 5;

    private GridNotes() {}

    static List<String> sharedGpus(GridView grid) {
        Map<Integer, List<String>> byGpu = new TreeMap<>();
        grid.jobs().stream()
                .filter(GridView.Job::running)
                .forEach(job -> add(byGpu, job.id(), job.gpus(), job.gpuFraction()));
        grid.services().stream()
                .flatMap(service -> service.replicas().stream())
                .forEach(replica -> add(byGpu, replica.id(), replica.gpus(), replica.gpuFraction()));
        List<String> names = new ArrayList<>();
        for (GridView.Host host : grid.hosts()) {
            for (int gpu = 0; gpu < host.gpus(); gpu++) {
                names.add("GPU " + gpu + " of " + host.name());
            }
        }
        return byGpu.entrySet().stream()
                .map(gpu ->
                        Text.printable(names.get(gpu.getKey()) + " is held in parts: " + some(gpu.getValue()) + "."))
                .toList();
    }

    private static void add(
            Map<Integer, List<String>> byGpu, String id, List<Integer> gpus, @Nullable Double fraction) {
        if (fraction != null) {
            gpus.forEach(gpu -> byGpu.computeIfAbsent(gpu, first -> new ArrayList<>())
                    .add(DisplayFormat.amount(fraction) + " by " + id));
        }
    }

    static List<String> cpuJobs(GridView grid) {
        Map<String, List<String>> byHeading = new TreeMap<>();
        for (GridView.CpuJob job : grid.cpuJobs()) {
            String size = job.cpus() + (job.cpus() == 1 ? " core, " : " cores, ") + ByteSizes.format(job.memoryBytes());
            byHeading
                    .computeIfAbsent(
                            job.running() ? "CPU jobs on " + job.host() : "CPU jobs planned",
                            first -> new ArrayList<>())
                    .add(job.id() + " " + job.name() + " (" + size + ")");
        }
        return byHeading.entrySet().stream()
                .map(line -> Text.printable(line.getKey() + ": " + some(line.getValue()) + "."))
                .toList();
    }

    private static String some(List<String> items) {
        Stream<String> rest =
                items.size() > MAX_NAMED ? Stream.of("and " + (items.size() - MAX_NAMED) + " more") : Stream.empty();
        return Stream.concat(items.stream().limit(MAX_NAMED), rest).collect(joining(", "));
    }
}
