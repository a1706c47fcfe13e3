package dev.weft.client.slurm;

import dev.weft.client.console.CommandException;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The nodes, GPUs and tasks that a script asks for, in a shape that Weft can give.
 *
 * @param namesTasks false if there is one task on each node only because the script says nothing of tasks
 */
record NodeLayout(int nodes, int gpusPerNode, int tasks, boolean namesTasks) {
    private static final Pattern NODES = Pattern.compile("([1-9]\\d{0,5})(?:-([1-9]\\d{0,5}))?");
    private static final Pattern TYPED_COUNT = Pattern.compile("(?:([\\w.-]+):)?(\\d{1,6})");
    private static final Pattern GRES = Pattern.compile("(?:gres[:/])?gpu(?::(?!\\d+$)([\\w.-]+))?(?::(\\d{1,6}))?");

    /** @param hostSizes the GPUs of each host of the job's pool; asked for only if the job has several GPUs */
    static NodeLayout of(SlurmOptions options, Supplier<List<Integer>> hostSizes, List<String> notes) {
        Matcher range = NODES.matcher(options.get("nodes").orElse("1-999999"));
        if (!range.matches()) {
            throw options.refusal("nodes", "must be a count such as 2, or a range such as 2-4");
        }
        int fewest = Integer.parseInt(range.group(1));
        int most = range.group(2) == null ? fewest : Integer.parseInt(range.group(2));

        int perNode = options.has("gres") ? gpus(options, "gres", notes) : gpus(options, "gpus-per-node", notes);
        int perTask = gpus(options, "gpus-per-task", notes);
        int tasksPerNode = options.count("ntasks-per-node");
        int tasksPerGpu = options.count("ntasks-per-gpu");
        long tasks = options.count("ntasks");
        long total = gpus(options, "gpus", notes);
        if (total == 0 && perNode == 0) {
            total = tasksPerGpu > 0 ? roundUp(tasks, tasksPerGpu) : tasks * perTask;
        }
        if (tasks == 0 && perTask > 0) {
            tasks = total / perTask;
        }

        long nodes = Math.max(fewest, tasksPerNode > 0 ? roundUp(tasks, tasksPerNode) : 1);
        if (total > 0 && perNode > 0) {
            nodes = Math.max(nodes, total / perNode);
        }
        boolean mayAddNodes = total > 0 && perNode == 0;
        if (total == 0) {
            total = nodes * (perNode > 0 ? perNode : (long) perTask * Math.max(1, tasksPerNode));
        }
        List<Integer> sizes = total > 1 ? hostSizes.get() : List.of();
        int largest = sizes.stream().mapToInt(Integer::intValue).max().orElse(0);
        if (mayAddNodes && largest > 0) {
            nodes = Math.max(nodes, Math.min(most, roundUp(total, largest)));
        }
        if (tasks == 0) {
            tasks = tasksPerGpu > 0 ? total * tasksPerGpu : nodes * tasksPerNode;
        }

        if (nodes > most) {
            throw options.refusal("nodes", "is too few for the script's tasks and GPUs");
        } else if (tasks > 0 && tasks < nodes) {
            throw CommandException.badInput(
                    "the script's %d nodes are more than its %d tasks: give each node a task".formatted(nodes, tasks));
        } else if (perNode > 0 && total != nodes * perNode) {
            throw options.refusal("gpus", "is not %d for each of %d nodes".formatted(perNode, nodes));
        }
        checkHosts(nodes, total, largest);
        if (tasks > 999_999 || total > 999_999) {
            throw CommandException.badInput("the script asks for more than 999999 tasks or GPUs");
        }
        var layout = new NodeLayout((int) nodes, (int) (total / nodes), (int) Math.max(tasks, nodes), tasks > 0);
        if ((long) perTask * layout.mostTasksOnANode() > layout.gpusPerNode()) {
            throw options.refusal("gpus-per-task", "needs more than the " + layout.gpusPerNode() + " GPUs of a node");
        }
        return layout;
    }

    /** @param largest 0 if the pool has no GPU yet, or was not asked. The job's hosts check the layout again. */
    private static void checkHosts(long nodes, long gpus, int largest) {
        if (nodes > 1 && gpus == 0) {
            throw CommandException.badInput(
                    "the script asks for %d nodes and no GPU, but Weft runs a CPU job on one host: use --nodes=1"
                            .formatted(nodes));
        } else if (gpus % nodes != 0) {
            throw CommandException.badInput(
                    "the script's %d GPUs do not divide among %d nodes, and Weft splits a job only into whole hosts"
                            .formatted(gpus, nodes));
        } else if (largest > 0 && gpus / nodes > largest) {
            throw CommandException.badInput("the script asks for %d GPUs on a node, and the pool's largest host has %d"
                    .formatted(gpus / nodes, largest));
        } else if (nodes > 1 && gpus / nodes < largest) {
            throw CommandException.badInput(
                    "the script asks for %d nodes with %d GPUs each, but Weft splits a job only into whole hosts: ask for %d on each node, or for --nodes=1"
                            .formatted(nodes, gpus / nodes, largest));
        }
    }

    /** Returns 0 if the option is absent. */
    private static int gpus(SlurmOptions options, String name, List<String> notes) {
        String value = options.get(name).orElse("none");
        if (value.equalsIgnoreCase("none")) {
            return 0;
        }
        boolean isGres = name.equals("gres");
        Matcher parts = (isGres ? GRES : TYPED_COUNT).matcher(value);
        if (!parts.matches()) {
            throw options.refusal(
                    name,
                    isGres
                            ? "is refused: Weft has only whole GPUs of one type here, as in --gres=gpu:4"
                            : "must be one count, such as 4 or h200:4");
        }
        if (parts.group(1) != null) {
            notes.add("the type in " + options.spelled(name) + " is ignored: the queue's pool decides the GPUs' model");
        }
        return parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2));
    }

    private static long roundUp(long count, int each) {
        return (count + each - 1) / each;
    }

    int mostTasksOnANode() {
        return (int) roundUp(tasks, nodes);
    }
}
