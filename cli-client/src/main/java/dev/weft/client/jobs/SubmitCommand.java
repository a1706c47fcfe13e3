package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DeadlineText;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.LauncherScript;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.JobSpec;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "submit",
        description = "Submit a job, and print its id.",
        sortOptions = false,
        abbreviateSynopsis = true,
        showEndOfOptionsDelimiterInUsageHelp = true,
        modelTransformer = SubmitCommand.StopParsingAtProgram.class,
        footer = "%nExample: id=$(weft submit --gpus 2-8 --time-limit 6h torchrun train.py)")
public final class SubmitCommand extends ClientCommand {
    @Mixin
    private JobOptions job;

    @Option(
            names = "--idempotency-key",
            paramLabel = "KEY",
            description = "Submitting the same job with the same key again gives the first one's id.")
    private @Nullable String key;

    @Option(names = "--dry-run", description = "Submit nothing: print the estimate, and when the job would start.")
    private boolean dryRun;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        job.check();
        checkKey(key);
    }

    public static String idOf(JsonNode accepted) {
        return accepted.path("id")
                .stringValueOpt()
                .map(Text::printable)
                .orElseThrow(() -> CommandException.failed("the reply holds no job's id: is that Weft's address?"));
    }

    public static void checkKey(@Nullable String key) {
        if (key != null && !key.matches("\\p{Print}+")) {
            throw CommandException.badInput("--idempotency-key must be one or more printable ASCII characters");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        ObjectNode body = job.toJson(stack instanceof Endpoint.Local);
        job.launch().exportTo(body, environment());
        if (dryRun) {
            job.launch().skipUpload(body);
            JsonNode reply = stack.api().jobs().dryRun(Json.write(body));
            output.print(reply, out -> {
                DryRun run = Api.read(reply, DryRun.class);
                Table table = describe(run);
                DeadlineText.ofReply(reply).ifPresent(deadline -> table.row("finish by", deadline));
                DeadlineText.limitNote(run.spec().policy(), Instant.now()).ifPresent(note -> table.row("note", note));
                table.print(out);

                if (!run.choices().isEmpty()) {
                    out.println();
                    choices(run).print(out);
                }
            });
            return ExitCode.OK;
        }
        job.launch().uploadFor(body, stack, output.err());
        JsonNode accepted = stack.api()
                .jobs()
                .submit(Json.write(body), key == null ? UUID.randomUUID().toString() : key);
        String id = idOf(accepted);
        output.print(accepted, out -> {
            out.println(id);
            output.err().println(advice(accepted, id));
            noteDeadline(accepted, output.err());
            UploadAdvice.forCommand(body).ifPresent(output.err()::println);
        });
        return ExitCode.OK;
    }

    /** Says when the job is due and how likely it is to be late, if it has a deadline. */
    public static void noteDeadline(JsonNode reply, PrintWriter err) {
        DeadlineText.ofReply(reply).ifPresent(deadline -> {
            err.println("Finish by " + deadline + ".");
            DeadlineText.limitNote(Api.read(reply, JobSpec.class).policy(), Instant.now())
                    .ifPresent(err::println);
        });
    }

    private String advice(JsonNode accepted, String id) {
        if (accepted.path("state").asString("").equals(JobState.CANCELLED.wireName())) {
            return "Accepted, and cancelled: "
                    + Text.printable(accepted.at("/reason/message").asString(""));
        }
        return accepted.hasNonNull("array")
                ? "Accepted. List its jobs with: " + LauncherScript.command() + " jobs" + stackOption() + " --array "
                        + id
                : "Accepted. Follow its output with: " + LauncherScript.command() + " logs" + stackOption() + " -f "
                        + id;
    }

    /** When the job of a dry run would start, or what that depends on. */
    public static String startOf(DryRun run) {
        if (run.expectedStart() != null) {
            return DisplayFormat.moment(run.expectedStart());
        }
        Instant notBefore = run.spec().policy().notBefore();
        return switch (run.reason() == null ? "" : run.reason().code()) {
            case "dependency" -> "after the jobs that it waits for, at a time not known yet";
            case "dependency_failed" -> "never";
            case "not_before" -> notBefore == null ? "unknown" : DisplayFormat.moment(notBefore) + " at the earliest";
            default -> "unknown";
        };
    }

    private static Table describe(DryRun run) {
        Table table = new Table()
                .row("estimate", ShowCommand.describe(run.estimate(), run.spec()))
                .row("would start", startOf(run));
        if (run.latestStart() != null) {
            table.row("latest start", DisplayFormat.latestStart(run.latestStart()));
        }
        return table.row(
                "would wait", run.reason() == null ? "no" : run.reason().message());
    }

    /** No queue is marked while no start is known, since the choice would then be made later. */
    private static Table choices(DryRun run) {
        Table table = new Table().row("QUEUE", "POOL", "CHOSEN", "ESTIMATE", "WOULD START", "REASON");
        for (DryRun.QueueOutlook choice : run.choices()) {
            boolean chosen = run.expectedStart() != null
                    && choice.queue().equals(run.spec().queue());
            table.row(
                    choice.queue(),
                    choice.pool(),
                    chosen ? "yes" : "-",
                    choice.estimate() == null ? "-" : ShowCommand.describe(choice.estimate(), run.spec()),
                    choice.expectedStart() != null
                            ? DisplayFormat.moment(choice.expectedStart())
                            : choice.estimate() == null ? "never" : "unknown",
                    choice.reason() == null ? "-" : choice.reason().message());
        }
        return table;
    }

    /** Treats every argument from the job's program onwards as part of the job's command, not as an option of weft. */
    static final class StopParsingAtProgram implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            command.parser().stopAtPositional(true);
            return command;
        }
    }
}
