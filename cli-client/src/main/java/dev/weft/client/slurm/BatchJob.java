package dev.weft.client.slurm;

import dev.weft.client.command.ExportedVariables;
import dev.weft.contracts.json.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns sbatch's options into a job's fields, and into the settings of the code that runs its script. */
final class BatchJob {
    private static final Pattern MEMORY = Pattern.compile("(\\d{1,9})(?:([KMGT])B?)?", Pattern.CASE_INSENSITIVE);
    private static final Pattern NO_LIMIT = Pattern.compile("[0:-]+|-1|infinite|unlimited", Pattern.CASE_INSENSITIVE);
    private static final Pattern SIGNAL = Pattern.compile("(B:)?(?:SIG)?(\\w+)(?:@(\\d{1,5}))?");
    private static final Map<String, String> SIGNALS =
            Map.of("1", "HUP", "2", "INT", "10", "USR1", "12", "USR2", "15", "TERM");

    /** Slurm repeats these options' values in SLURM_ and the name in capitals. */
    private static final List<String> REPEATED = List.of(
            "cpus-per-gpu", "cpus-per-task", "gpu-bind", "gpus", "gpus-per-node", "ntasks-per-gpu", "ntasks-per-node");

    private final SlurmOptions options;
    private final NodeLayout layout;
    private final List<String> notes;
    private final ObjectNode job = JsonNodeFactory.instance.objectNode();
    private final BatchPayload payload = new BatchPayload();
    private final List<String> variables = new ArrayList<>();

    /** Refuses a bad value, and adds a note on whatever will not be quite as in Slurm. */
    BatchJob(SlurmOptions options, NodeLayout layout, String defaultName, List<String> notes) {
        this.options = options;
        this.layout = layout;
        this.notes = notes;
        mapNames(options.get("job-name").orElse(defaultName));
        mapLayout();
        mapMemory(mapCores());
        mapSignal(mapTime());
        mapDeadline();
        SlurmTimes.of(options, "begin").ifPresent(moment -> job.put("notBefore", moment));
        mapArray();
        mapDependencies();
        mapFiles();
    }

    /** What Weft's own options are laid over. */
    ObjectNode fields() {
        return job;
    }

    /** Adds what depends on Weft's own options, and the script. */
    ObjectNode finish(BatchScript script, List<String> arguments, Map<String, String> environment) {
        mapFolder();
        String signal = job.at("/checkpoint/signal").asString("").toUpperCase(Locale.ROOT);
        payload.set("checkpoint_signal", signal.replaceFirst("^SIG", "")).flag("in_container", job.hasNonNull("image"));
        // The caller's PATH and the like would be wrong inside an image.
        String export = options.get("export").orElse(job.hasNonNull("image") ? "NONE" : "ALL");
        ObjectNode env = job.withObjectProperty("env");
        ExportedVariables.select(export, environment).forEach((name, value) -> {
            if (!env.has(name) && !job.path("secretEnv").has(name)) {
                env.put(name, value);
            }
        });
        payload.list("slurm_variables", variables).addTo(job, script, arguments, layout.nodes() > 1);
        return job;
    }

    private void tell(String variable, Object value) {
        variables.add("SLURM_" + variable + "=" + value);
    }

    private void mapNames(String name) {
        job.put("name", name);
        payload.set("job_name", name);
        tell("JOB_NAME", name);
        tell("CLUSTER_NAME", "weft");
        options.get("comment").ifPresent(text -> job.putObject("labels").put("comment", text));
    }

    /** With several, the script learns its partition from WEFT_QUEUE when it starts. */
    void waitIn(List<String> queues) {
        if (queues.size() == 1) {
            job.put("queue", queues.get(0));
            tell("JOB_PARTITION", queues.get(0));
        } else if (!queues.isEmpty()) {
            queues.forEach(job.putArray("queues")::add);
        }
    }

    private void mapLayout() {
        job.put("gpus", layout.nodes() * layout.gpusPerNode());
        payload.set("node_count", layout.nodes())
                .set("node_gpus", layout.gpusPerNode())
                .set("task_count", layout.tasks());
        tell("JOB_NUM_NODES", layout.nodes());
        tell("NNODES", layout.nodes());
        if (layout.namesTasks()) {
            tell("NTASKS", layout.tasks());
            tell("NPROCS", layout.tasks());
        }
        if (layout.gpusPerNode() > 0) {
            tell("GPUS_ON_NODE", layout.gpusPerNode());
        }
        REPEATED.forEach(name -> options.get(name).ifPresent(value -> tell(SlurmOptions.asVariable(name), value)));
        options.get("gpus-per-task")
                .ifPresent(value -> tell("GPUS_PER_TASK", Integer.parseInt(value.replaceAll(".*:|(?i)none", "0"))));
        if (options.has("exclusive")) {
            if (layout.gpusPerNode() == 0) {
                throw options.refusal("exclusive", "is refused without GPUs: ask for those of the node too");
            }
            job.put("isolation", "exclusive");
        }
        if (options.count("ntasks-per-gpu") > 0 && layout.gpusPerNode() > 1 && !options.has("gpu-bind")) {
            throw options.refusal(
                    "ntasks-per-gpu", "would bind tasks to GPUs: use --gpus-per-task, or add --gpu-bind=none");
        } else if (!options.get("gpu-bind").orElse("none").matches("none|(verbose,)?closest")) {
            throw options.refusal("gpu-bind", "is refused: Weft binds tasks to GPUs only by --gpus-per-task");
        } else if (!options.get("distribution").orElse("block").matches("(block|\\*)(:[a-z*:]+)?")) {
            throw options.refusal("distribution", "is refused: Weft gives each node a block of tasks");
        }
        if (options.get("gpu-bind").orElse("").endsWith("closest")) {
            notes.add(options.spelled("gpu-bind") + " is ignored: Weft binds tasks to GPUs only by --gpus-per-task");
        }
    }

    /** Returns the cores that Slurm would give on a node. A GPU job that names none keeps its GPUs' share instead. */
    private long mapCores() {
        long cores = options.has("cpus-per-gpu")
                ? (long) options.count("cpus-per-gpu") * layout.gpusPerNode()
                : (long) Math.max(1, options.count("cpus-per-task")) * layout.mostTasksOnANode();
        cores = Math.max(cores, Math.max(1, options.count("mincpus")));
        boolean named = layout.gpusPerNode() == 0
                || Stream.of("cpus-per-gpu", "cpus-per-task", "mincpus").anyMatch(options::has)
                // The memory is counted from the cores, so the job must not be told that it has more of them.
                || !options.get("mem-per-cpu").orElse("0").matches("0+\\D*");
        if (named && !options.has("exclusive")) {
            job.put("cpus", cores);
        }
        payload.set("node_cpus", job.has("cpus") ? Long.toString(cores) : "");
        // The cores that steps with --exact share. Empty stands for all that the job has on the node.
        boolean counted = job.has("cpus") || (layout.namesTasks() && !options.has("exclusive"));
        payload.set("step_cpus", counted ? Long.toString(cores) : "");
        return cores;
    }

    private void mapMemory(long cores) {
        mapMemory("mem", "MEM_PER_NODE", 1);
        // An exclusive job has all of a host's cores, whatever their number, and all of its memory.
        mapMemory("mem-per-cpu", "MEM_PER_CPU", options.has("exclusive") ? 0 : cores);
        mapMemory("mem-per-gpu", "MEM_PER_GPU", layout.gpusPerNode());
    }

    private void mapMemory(String name, String variable, long times) {
        options.get(name).ifPresent(value -> {
            Matcher size = MEMORY.matcher(value);
            if (!size.matches()) {
                throw options.refusal(name, "must be megabytes, or a whole number with K, M, G or T");
            }
            int unit = size.group(2) == null ? 1 : "KMGT".indexOf(size.group(2).toUpperCase(Locale.ROOT));
            long mebibytes = (long) Math.ceil(Long.parseLong(size.group(1)) * Math.pow(1024, unit - 1));
            double total = (double) mebibytes * times;
            if (total == 0) {
                notes.add(options.spelled(name) + " is ignored: the job has its share, and may use what else is free");
                return;
            }
            // Weft reads at most six digits.
            boolean inGibibytes = total % 1024 == 0 || total > 999_999;
            job.put("memory", inGibibytes ? (long) Math.ceil(total / 1024) + "G" : (long) total + "M");
            tell(variable, mebibytes);
        });
    }

    private Optional<Duration> mapTime() {
        Optional<Duration> limit = options.get("time")
                .filter(NO_LIMIT.asMatchPredicate().negate())
                .map(value -> Durations.parse(value)
                        .orElseThrow(() -> options.refusal("time", "must be such as 90, 1:30:00 or 2-12")));
        limit.ifPresent(length -> job.put("timeLimit", length.toString()));
        return limit;
    }

    private void mapSignal(Optional<Duration> limit) {
        payload.set("signal", "");
        options.get("signal").ifPresent(value -> {
            Matcher parts = SIGNAL.matcher(value.toUpperCase(Locale.ROOT));
            String name = parts.matches() ? SIGNALS.getOrDefault(parts.group(2), parts.group(2)) : "";
            if (!SIGNALS.containsValue(name)) {
                throw options.refusal("signal", "must be such as USR1@90 or B:TERM, with HUP, INT, TERM, USR1 or USR2");
            }
            long ahead = parts.group(3) == null ? 60 : Long.parseLong(parts.group(3));
            long seconds = limit.orElseThrow(() -> options.refusal("signal", "needs --time"))
                    .toSeconds();
            payload.set("signal", name)
                    .set("signal_after", seconds - ahead)
                    .flag("signal_to_script", parts.group(1) != null);
        });
    }

    private void mapDeadline() {
        SlurmTimes.of(options, "deadline").ifPresent(moment -> {
            job.put("finishBy", moment);
            notes.add(options.spelled("deadline") + " is planned for: a job that will miss it still runs");
        });
    }

    private void mapArray() {
        if (!options.has("array")) {
            return;
        }
        ArrayIndexes array = ArrayIndexes.of(options);
        List<Integer> indexes = array.indexes();
        job.putObject("array")
                .put("count", indexes.size())
                .put("maxRunning", array.maxRunning())
                .removeNulls();
        List<ArrayIndexes.Run> runs = array.runs();
        payload.list(
                "array_ranges",
                runs.stream()
                        .flatMap(run -> Stream.of(run.first(), run.count(), run.step()))
                        .map(String::valueOf)
                        .toList());
        tell("ARRAY_TASK_COUNT", indexes.size());
        tell("ARRAY_TASK_MIN", indexes.get(0));
        tell("ARRAY_TASK_MAX", indexes.get(indexes.size() - 1));
        tell("ARRAY_TASK_STEP", runs.size() == 1 ? runs.get(0).step() : 1);
    }

    private void mapDependencies() {
        options.get("dependency").ifPresent(value -> {
            for (String condition : value.split(",", -1)) {
                if (!condition.matches("after(ok|any)(:[^:?+]++)++")) {
                    throw options.refusal(
                            "dependency",
                            "is refused: Weft can wait only for jobs to succeed or end, as in afterok:ID,afterany:ID");
                }
                String field = condition.startsWith("afterok") ? "after" : "afterAny";
                Stream.of(condition.split(":", -1)).skip(1).forEach(job.withArrayProperty(field)::add);
            }
            tell("JOB_DEPENDENCY", value);
        });
    }

    private void mapFiles() {
        String mode = options.get("open-mode").orElse("truncate");
        if (!mode.matches("append|truncate")) {
            throw options.refusal("open-mode", "must be append or truncate");
        }
        payload.set("output", file("output", options.has("array") ? "slurm-%A_%a.out" : "slurm-%j.out"))
                .set("error", file("error", ""))
                .set("input", file("input", "/dev/null"))
                .flag("append", mode.equals("append"));
    }

    private String file(String name, String orElse) {
        return options.get(name)
                .map(pattern -> pattern.equalsIgnoreCase("none") ? "/dev/null" : pattern)
                .orElse(orElse);
    }

    /** A remote stack's hosts may or may not have the caller's folder, so the script enters it only if it is there. */
    private void mapFolder() {
        boolean bringsItsFolder = job.hasNonNull("image") || job.hasNonNull("bundle");
        Path here = Path.of("").toAbsolutePath();
        Optional<String> chdir = options.get("chdir");
        if (!bringsItsFolder) {
            chdir.ifPresent(folder -> job.put("workdir", here.resolve(folder).toString()));
        }
        boolean triesHere = !bringsItsFolder && !job.hasNonNull("workdir");
        payload.set("submit_folder", bringsItsFolder ? "" : here.toString())
                .set("folder", bringsItsFolder ? chdir.orElse("") : triesHere ? here.toString() : "")
                .flag("folder_is_default", triesHere);
    }
}
