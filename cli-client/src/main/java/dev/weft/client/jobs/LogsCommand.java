package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.Query;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.ResumingLogPrinter;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.io.PrintWriter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "logs", description = "Print a job's output, byte for byte.")
public final class LogsCommand extends ClientCommand {
    @Parameters(paramLabel = "ID", description = "The job.")
    private String id;

    @Option(
            names = {"-f", "--follow"},
            description = "Wait for the job to start, and keep printing until it ends.")
    private boolean follow;

    @Option(
            names = "--attempt",
            paramLabel = "N",
            description = "Default: the latest, and with --follow those after it.")
    private @Nullable Integer attempt;

    @Option(names = "--host", paramLabel = "HOST", description = "Default: all of the attempt's hosts.")
    private @Nullable String host;

    @Spec
    private CommandSpec command;

    @Override
    protected int run(Endpoint stack) {
        explainWait(Api.read(stack.api().jobs().get(id), JobView.class));
        // Not picocli's writer, which takes characters: a log need not be valid text.
        Query part = Query.NONE.with("attempt", attempt).with("host", host);
        ResumingLogPrinter.print(
                stack,
                command.commandLine().getErr(),
                (api, position) -> api.jobs().copyLogs(id, follow, part, position, System.out));
        // As for other tools, a closed pipe or a full disk is a failure.
        return System.out.checkError() ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    /** A queued job has no log, and silence would look like a hang. */
    private void explainWait(JobView job) {
        if (job.state() == JobState.QUEUED) {
            PrintWriter notes = command.commandLine().getErr();
            notes.println(DisplayFormat.status(job));
            Instant start = job.expectedStart();
            if (start != null) {
                Instant latest = job.latestStart();
                notes.println("It should start at " + DisplayFormat.moment(start)
                        + (latest == null ? "" : " (" + DisplayFormat.latestStart(latest) + ")") + ".");
            }
        }
    }
}
