package dev.weft.client.jobs;

import dev.weft.client.api.ApiFailure;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.ExitHook;
import dev.weft.client.console.LauncherScript;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "run",
        description = "Submit a job, print its output as it comes, and exit with its exit code. Ctrl-C cancels it.",
        sortOptions = false,
        abbreviateSynopsis = true,
        showEndOfOptionsDelimiterInUsageHelp = true,
        modelTransformer = SubmitCommand.StopParsingAtProgram.class,
        footer = "%nExample: weft run --gpus 2 -- python train.py")
public final class RunCommand extends ClientCommand {
    @Mixin
    private JobOptions job;

    @Option(
            names = "--idempotency-key",
            paramLabel = "KEY",
            description = "Running the same job with the same key again follows the first one.")
    private @Nullable String key;

    @Spec
    private CommandSpec command;

    @Override
    protected void checkInput() {
        job.check();
        SubmitCommand.checkKey(key);
    }

    @Override
    protected int run(Endpoint stack) {
        ObjectNode body = job.toJson(stack instanceof Endpoint.Local);
        if (body.hasNonNull("array")) {
            throw CommandException.badInput("'weft run' follows one job: submit an array with 'weft submit'");
        }
        job.launch().exportTo(body, environment());
        job.launch().uploadFor(body, stack, notes());
        var id = new CompletableFuture<String>();
        // The hook is installed before submitting, so that a Ctrl-C during the submission still cancels the job.
        var onCtrlC = new ExitHook(() -> cancel(id, stack));
        try (onCtrlC) {
            JsonNode accepted = stack.api()
                    .jobs()
                    .submit(Json.write(body), key == null ? UUID.randomUUID().toString() : key);
            id.complete(SubmitCommand.idOf(accepted));
            notes().println("Submitted " + id.join() + ". Ctrl-C cancels it.");
            SubmitCommand.noteDeadline(accepted, notes());
            var output = new UploadAdvice.WatchedOutput(rawOut);
            JobView ended = follow(id.join(), stack, output);
            int exitCode = exitCode(ended);
            UploadAdvice.forFailure(ended, output.tail()).ifPresent(notes()::println);
            return exitCode;
        } finally {
            id.completeExceptionally(new IllegalStateException("no job was accepted"));
        }
    }

    private JobView follow(String id, Endpoint stack, PrintStream out) {
        try {
            return new JobLogFollower(stack, id, out, notes()).followUntilEnd();
        } catch (ApiFailure failure) {
            throw CommandException.failed(failure.getMessage() + ". The job was not cancelled; to follow it again: "
                    + suggestion("logs", "-f " + id));
        }
    }

    private int exitCode(JobView ended) {
        if (ended.state() == JobState.SUCCEEDED) {
            return ExitCode.OK;
        }
        notes().println("weft: " + DisplayFormat.status(ended));
        Integer jobExitCode = ended.attempts().isEmpty()
                ? null
                : ended.attempts().get(ended.attempts().size() - 1).exitCode();
        // A job that was stopped may have exited with 0.
        return jobExitCode == null || jobExitCode == ExitCode.OK ? ExitCode.SOFTWARE : jobExitCode;
    }

    private void cancel(CompletableFuture<String> id, Endpoint stack) {
        try {
            stack.api().jobs().cancel(id.join());
            notes().println("Cancelled " + id.join() + ".");
        } catch (CompletionException noJob) {
            notes().println("Interrupted before a job was accepted.");
        } catch (ApiFailure failure) {
            notes().println("weft: " + failure.getMessage() + ". The job runs on; to cancel it: "
                    + suggestion("cancel", id.join()));
        }
    }

    private String suggestion(String name, String arguments) {
        return LauncherScript.command() + " " + name + stackOption() + " " + arguments;
    }

    private PrintWriter notes() {
        return command.commandLine().getErr();
    }
}
