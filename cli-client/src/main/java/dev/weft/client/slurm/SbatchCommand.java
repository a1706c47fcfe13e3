package dev.weft.client.slurm;

import static java.util.Objects.requireNonNull;

import dev.weft.client.api.Api;
import dev.weft.client.api.Query;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.LaunchOptions;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.command.StallOptions;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import dev.weft.client.jobs.JobEndWaiter;
import dev.weft.client.jobs.SubmitCommand;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import java.io.PrintWriter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "sbatch",
        customSynopsis = "weft sbatch [OPTIONS] SCRIPT [ARGS...]",
        description = {
            "Submit a Slurm batch script, and print its id.",
            "It takes sbatch's options, which override the script's #SBATCH lines: --gres, --gpus, --nodes, --ntasks,"
                    + " --cpus-per-task, --mem, --time, --partition, --job-name, --array, --dependency, --begin, --output, --chdir,"
                    + " --export, --requeue, --wrap, --wait and more. It also takes these of Weft's:"
        },
        sortOptions = false,
        preprocessor = SbatchCommand.TakeSlurmOptions.class,
        footer = "%nExample: id=$(weft sbatch --gres=gpu:4 --time=2:00:00 train.sh)")
public final class SbatchCommand extends ClientCommand {

    @Mixin
    private LaunchOptions launch;

    @Mixin
    private SpotOptions spot;

    @Mixin
    private StallOptions stall;

    @Option(
            names = "--idempotency-key",
            paramLabel = "KEY",
            description = "A second submission with the same key makes no second job.")
    private @Nullable String key;

    @Spec
    private CommandSpec command;

    private final SlurmOptions commandLine = new SlurmOptions();
    private final Deque<String> scriptAndArguments = new ArrayDeque<>();
    private final SlurmOptions options = new SlurmOptions();
    private final List<String> notes = new ArrayList<>();

    private @Nullable BatchScript script;
    private String defaultName = "sbatch";

    @Override
    protected void checkInput() {
        SubmitCommand.checkKey(key);
        BatchScript read = readScript();
        script = read;
        options.overrideWith(read.directives(notes));
        if (options.has("wrap")) {
            throw CommandException.badInput("--wrap cannot be given in a script");
        }
        options.overrideWith(SlurmOptions.fromVariables(environment(), notes));
        options.overrideWith(commandLine);
        notes.addAll(options.check());
        if (read.hasOtherSchedulersLines() && !options.has("ignore-pbs")) {
            throw CommandException.badInput(
                    "Slurm would read the script's #PBS or #BSUB lines, and Weft does not: write them as #SBATCH, or give --ignore-pbs");
        }
    }

    private BatchScript readScript() {
        if (commandLine.has("wrap")) {
            if (!scriptAndArguments.isEmpty()) {
                throw CommandException.badInput("--wrap takes the place of a script: quote its whole command");
            }
            defaultName = "wrap";
            return BatchScript.wrapping(commandLine.get("wrap").orElseThrow());
        } else if (!scriptAndArguments.isEmpty()) {
            String file = scriptAndArguments.remove();
            defaultName = file.substring(file.lastIndexOf('/') + 1);
            return BatchScript.read(file);
        }
        return BatchScript.read("standard input", rawIn);
    }

    @Override
    protected int run(Endpoint stack) {
        Partitions partitions = Partitions.of(options, queue -> hostSizes(stack, queue), notes);
        var job = new BatchJob(options, partitions.layout(), defaultName, notes);
        job.waitIn(partitions.queues());
        spot.addTo(job.fields(), options.has("requeue"), notes);
        if (options.has("no-requeue")) {
            job.fields().put("evictable", false);
        }
        stall.addTo(job.fields());
        launch.addTo(job.fields(), List.of(), stack instanceof Endpoint.Local);
        if (options.has("test-only")) {
            launch.skipUpload(job.fields());
        } else {
            launch.uploadFor(job.fields(), stack, err());
        }
        String body = Json.write(job.finish(requireNonNull(script), List.copyOf(scriptAndArguments), environment()));
        notes.forEach(note -> err().println("weft: " + note));
        if (options.has("test-only")) {
            JsonNode reply = stack.api().jobs().dryRun(body);
            DryRun run = Api.read(reply, DryRun.class);
            err().println("It would start: "
                    + SubmitCommand.startOf(run)
                    + (run.choices().isEmpty() || run.expectedStart() == null
                            ? ""
                            : ", in " + Text.printable(run.spec().queue())));
            SubmitCommand.noteDeadline(reply, err());
            return ExitCode.OK;
        }
        JsonNode accepted =
                stack.api().jobs().submit(body, key == null ? UUID.randomUUID().toString() : key);
        String id = SubmitCommand.idOf(accepted);
        command.commandLine().getOut().println(id);
        command.commandLine().getOut().flush();
        if (accepted.path("state").asString("").equals(JobState.CANCELLED.wireName())) {
            err().println("Accepted, and cancelled: "
                    + Text.printable(accepted.at("/reason/message").asString("")));
        }
        SubmitCommand.noteDeadline(accepted, err());
        return options.has("wait") ? awaitExitCode(stack, id, accepted) : ExitCode.OK;
    }

    /** Only the stack knows a token's default queue, so a dry run says which pool the job is for. */
    private List<Integer> hostSizes(Endpoint stack, Optional<String> queue) {
        ObjectNode probe = Json.MAPPER.createObjectNode();
        probe.putArray("command").add("true");
        queue.ifPresent(name -> probe.put("queue", name));
        String pool = stack.api().jobs().dryRun(Json.write(probe)).path("pool").asString("");
        return Api.read(stack.api().fleet().hosts(pool).items(), HostView.class).stream()
                .map(host -> host.gpus().size())
                .toList();
    }

    /** The script's exit code, or the highest of an array's. */
    private int awaitExitCode(Endpoint stack, String id, JsonNode accepted) {
        var waiter = new JobEndWaiter(stack, OutageTolerance.LONGEST, err());
        JobView ended = Api.read(
                waiter.awaitEnd(id, accepted, new WaitBudget(ChronoUnit.FOREVER.getDuration())), JobView.class);
        if (ended.state() == JobState.SUCCEEDED) {
            return ExitCode.OK;
        }
        err().println("weft: " + DisplayFormat.status(ended));
        List<JobView> jobs = ended.standsForArray()
                ? Api.read(
                        stack.api()
                                .jobs()
                                .list(Query.NONE.with("array", id), Api.ALL)
                                .items(),
                        JobView.class)
                : List.of(ended);
        int highest = ExitCode.SOFTWARE;
        for (JobView job : jobs) {
            Integer code = job.attempts().isEmpty()
                    ? null
                    : job.attempts().get(job.attempts().size() - 1).exitCode();
            highest = Math.max(highest, code == null ? 0 : code);
        }
        return highest;
    }

    private PrintWriter err() {
        return command.commandLine().getErr();
    }

    /** Reads Slurm's options as the script's lines are read, and the script's name. It leaves picocli only Weft's options. */
    static final class TakeSlurmOptions implements IParameterPreprocessor {
        @Override
        @SuppressWarnings("JdkObsolete") // The type is picocli's choice.
        public boolean preprocess(Stack<String> arguments, CommandSpec spec, ArgSpec unused, Map<String, Object> info) {
            var sbatch = (SbatchCommand) spec.userObject();
            Deque<String> words = new ArrayDeque<>();
            while (!arguments.isEmpty()) {
                words.add(arguments.pop());
            }
            Deque<String> wefts = new ArrayDeque<>();
            while (!words.isEmpty() && words.element().startsWith("-")) {
                String word = words.element();
                String name = word.split("=", 2)[0];
                OptionSpec own = spec.optionsMap().get(name);
                if (word.equals("--")) {
                    words.remove();
                    break;
                } else if (own != null && SlurmOption.exactly(name.substring(2)).isEmpty()) {
                    wefts.push(words.remove());
                    if (own.arity().min() > 0 && word.equals(name) && !words.isEmpty()) {
                        wefts.push(words.remove());
                    }
                } else {
                    try {
                        sbatch.commandLine.take(words);
                    } catch (CommandException bad) {
                        throw new ParameterException(spec.commandLine(), bad.getMessage(), bad);
                    }
                }
            }
            sbatch.scriptAndArguments.addAll(words);
            wefts.forEach(arguments::push);
            return false;
        }
    }
}
