package dev.weft.client.jobs;

import dev.weft.client.command.CheckpointOptions;
import dev.weft.client.command.KeyValueOptions;
import dev.weft.client.command.LaunchOptions;
import dev.weft.client.command.StallOptions;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.LauncherScript;
import dev.weft.client.console.ListedName;
import dev.weft.client.console.Text;
import dev.weft.client.documents.Documents;
import dev.weft.client.documents.Kind;
import dev.weft.contracts.json.Moments;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A job as the command line describes it. The API checks the values, so that its rules have one home. */
final class JobOptions {
    private static final Pattern FRACTION = Pattern.compile("0?\\.\\d{1,9}");
    private static final Pattern GPUS = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "The job as YAML or JSON, or - for standard input. Other options override it.")
    private @Nullable Path file;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "Jobs of one name share a history of run times. Default: the program's name.")
    private @Nullable String name;

    @Option(
            names = "--type",
            paramLabel = "TYPE",
            description = "training (the default), batch_inference or quantization.")
    private @Nullable String type;

    @Option(
            names = "--gpus",
            paramLabel = "N|MIN-MAX",
            description =
                    "An exact count, a range to pick a power of two from, a part of one GPU such as 0.25, or 0 for a CPU job. Default: 1.")
    private @Nullable String gpus;

    @Option(names = "--gpu-fraction", paramLabel = "PART", description = "A part of one GPU, as --gpus 0.25 gives.")
    private @Nullable BigDecimal gpuFraction;

    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "Its cores on each host. Default: its GPUs' share, or 1 for a CPU job.")
    private @Nullable Integer cpus;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            description = "A hard limit on each host, such as 32G. Default: a soft share.")
    private @Nullable String memory;

    @Option(names = "--priority", paramLabel = "N", description = "From 1 to 10; higher goes first. Default: 5.")
    private @Nullable Integer priority;

    @Option(names = "--gpu-hours", paramLabel = "HOURS", description = "Your own figure for the work.")
    private @Nullable Double gpuHours;

    @Option(
            names = "--feature",
            paramLabel = "NAME=VALUE",
            description = "What drives the cost, such as parametersB=7, tokens=2e9 or method=sft. May be repeated.")
    private List<String> features = new ArrayList<>();

    @Option(
            names = "--time-limit",
            paramLabel = "TIME",
            description = "Stop the job after this long: 90m, 1:30:00 or PT90M. A bare number is minutes.")
    private @Nullable String timeLimit;

    @Option(
            names = "--finish-by",
            paramLabel = "TIME",
            description = "Plan it to end by then: 07:00 or 2027-03-01T07:00 in your time zone, an ISO time, or +8h.")
    private @Nullable String finishBy;

    @Option(
            names = "--not-before",
            paramLabel = "TIME",
            description = "Do not start it before then: 22:00, or any other form of --finish-by.")
    private @Nullable String notBefore;

    @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue to wait in. Default: your token's.")
    private @Nullable String queue;

    @Option(
            names = "--queues",
            paramLabel = "QUEUE",
            split = ",",
            converter = ListedName.class,
            description = "Several queues, in place of --queue. The job goes to the one where it should start first.")
    private List<String> queues = new ArrayList<>();

    @Option(names = "--label", paramLabel = "KEY=VALUE", description = "A tag of your own. May be repeated.")
    private List<String> labels = new ArrayList<>();

    @Option(
            names = "--gpu-ids",
            paramLabel = "KIND",
            description = "How CUDA_VISIBLE_DEVICES names the GPUs: index (the default) or uuid.")
    private @Nullable String gpuIds;

    @Option(
            names = "--class",
            paramLabel = "CLASS",
            description = "on_demand (the default), or spot, which may be stopped and needs --checkpoint.")
    private @Nullable String jobClass;

    @Mixin
    private CheckpointOptions checkpoint;

    @Option(
            names = "--isolation",
            paramLabel = "KIND",
            description = "shared (the default), or exclusive to take whole hosts.")
    private @Nullable String isolation;

    @Option(
            names = "--retries",
            paramLabel = "N",
            description = "How often to start it again if it fails or is lost. Default: 0.")
    private @Nullable Integer retries;

    @Option(
            names = "--evictable",
            negatable = true,
            description = "Whether drain --evict may stop it and start it again. Default: it may.")
    private @Nullable Boolean evictable;

    @Option(
            names = {"--ports", "--port"},
            paramLabel = "PORT",
            split = ",",
            description = "TCP ports that you may reach with 'weft port-forward'. May be repeated.")
    private List<Integer> ports = new ArrayList<>();

    @Option(
            names = "--after",
            paramLabel = "ID",
            split = ",",
            converter = ListedName.class,
            description = "Start only once this job or array has succeeded. May be repeated.")
    private List<String> after = new ArrayList<>();

    @Option(
            names = "--after-any",
            paramLabel = "ID",
            split = ",",
            converter = ListedName.class,
            description = "Start only once this job or array has ended, in any way. May be repeated.")
    private List<String> afterAny = new ArrayList<>();

    @Option(
            names = "--count",
            paramLabel = "N",
            description = "Submit an array of up to 1000 jobs, each with its own WEFT_ARRAY_INDEX from 0.")
    private @Nullable Integer count;

    @Option(names = "--max-running", paramLabel = "N", description = "The most jobs of the array to run at once.")
    private @Nullable Integer maxRunning;

    @Mixin
    private StallOptions stall;

    @Mixin
    private LaunchOptions launch;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec spec;

    @Parameters(paramLabel = "COMMAND", description = "The program and its arguments. An image may run its own.")
    private List<String> command = new ArrayList<>();

    LaunchOptions launch() {
        return launch;
    }

    void check() {
        if (file == null && !launch.namesWork(command)) {
            throw CommandException.badInput(
                    "give a command to run, as in 'weft submit nvidia-smi', or --image or --file");
        }
        if (gpuHours != null && !Double.isFinite(gpuHours)) {
            throw CommandException.badInput("--gpu-hours must be a number, and is " + gpuHours);
        }
        if (queue != null && queue.contains(",")) {
            throw CommandException.badInput(
                    Text.printable("--queue takes one queue; for several, give --queues " + Text.shellWord(queue)));
        }
        SlurmScriptDetector.scriptIn(command).ifPresent(this::pointToSbatch);
    }

    /** Someone who gives the GPUs here has already translated the script's lines, and is only reminded. */
    private void pointToSbatch(String script) {
        String advice = Text.printable("%s has #SBATCH lines, which are read only by: %s sbatch %s"
                .formatted(script, LauncherScript.command(), Text.shellWord(script)));
        if (gpus == null && gpuFraction == null && file == null) {
            throw CommandException.badInput(advice + "\nTo run it without them, give --gpus.");
        }
        spec.commandLine().getErr().println("weft: " + advice);
    }

    ObjectNode toJson(boolean stackIsLocal) {
        ObjectNode job = file == null ? JsonNodeFactory.instance.objectNode() : Documents.only(file, Kind.JOB);
        ObjectNode given = job.objectNode()
                .put("name", name)
                .put("type", type)
                .put("gpuFraction", gpuFraction)
                .put("cpus", cpus)
                .put("memory", memory)
                .put("priority", priority)
                .put("gpuHours", gpuHours)
                .put("timeLimit", timeLimit)
                .put("finishBy", Moments.inLocalZone(finishBy))
                .put("notBefore", Moments.inLocalZone(notBefore))
                .put("queue", queue)
                .put("class", jobClass)
                .put("isolation", isolation)
                .put("retries", retries)
                .put("evictable", evictable)
                .put("gpuIds", gpuIds);
        if (queue != null || !queues.isEmpty()) {
            // Either option replaces all that a file says of queues.
            job.remove(List.of("queue", "queues"));
        }
        job.setAll(given.removeNulls());
        if (!queues.isEmpty()) {
            queues.forEach(job.putArray("queues")::add);
        }
        if (gpus != null) {
            if (gpuFraction == null) {
                // The option replaces all that a file says of GPUs.
                job.remove("gpuFraction");
            }
            putGpus(job, gpus);
        }
        checkpoint.addTo(job);
        ObjectNode array = job.objectNode()
                .put("count", count)
                .put("maxRunning", maxRunning)
                .removeNulls();
        if (!array.isEmpty()) {
            KeyValueOptions.objectIn(job, "array").setAll(array);
        }
        if (!ports.isEmpty()) {
            ports.forEach(job.putArray("ports")::add);
        }
        if (!after.isEmpty()) {
            after.forEach(job.putArray("after")::add);
        }
        if (!afterAny.isEmpty()) {
            afterAny.forEach(job.putArray("afterAny")::add);
        }
        KeyValueOptions.addTo(job, "features", features, "--feature NAME=VALUE", KeyValueOptions::numberOrText);
        KeyValueOptions.addTo(job, "labels", labels, "--label KEY=VALUE");
        stall.addTo(job);
        launch.addTo(job, command, stackIsLocal);
        return job;
    }

    private static void putGpus(ObjectNode job, String text) {
        if (FRACTION.matcher(text).matches()) {
            job.put("gpus", 1).put("gpuFraction", new BigDecimal(text));
            return;
        }
        Matcher range = GPUS.matcher(text);
        if (!range.matches()) {
            throw CommandException.badInput(
                    "--gpus must be a count such as 4, a range such as 2-8 or a part of one GPU such as 0.25, and is \""
                            + Text.printable(text) + "\"");
        }
        int min = Integer.parseInt(range.group(1));
        if (range.group(2) == null) {
            job.put("gpus", min);
        } else {
            job.putObject("gpus").put("min", min).put("max", Integer.parseInt(range.group(2)));
        }
    }
}
