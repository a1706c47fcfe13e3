package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.ExitHook;
import dev.weft.client.console.RawTerminal;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "exec",
        description = "Open a shell in a running job, or run a command there and exit with its exit code.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        footer = "%nExample: weft exec $id -- nvidia-smi -L")
public final class ExecCommand extends ClientCommand {
    @Parameters(index = "0", paramLabel = "ID", description = "The job.")
    private String id;

    @Parameters(index = "1..*", paramLabel = "COMMAND", description = "Default: bash, or else sh.")
    private List<String> words = new ArrayList<>();

    @Option(names = "--host", paramLabel = "HOST", description = "Default: the job's first.")
    private @Nullable String host;

    @Option(names = "--no-terminal", description = "Use pipes, even if standard input and output are a terminal.")
    private boolean noTerminal;

    @Spec
    private CommandSpec command;

    @Override
    protected int run(Endpoint stack) {
        awaitStart(stack.api());
        ExecRequest.Terminal terminal = noTerminal ? null : RawTerminal.find().orElse(null);
        ExecSession started =
                Api.read(stack.api().execs().start(id, new ExecRequest(words, host, terminal)), ExecSession.class);
        var session = new ExecConnection(
                stack, Api::execs, id, started.id(), command.commandLine().getErr());
        var onCtrlC = new ExitHook(session::close);
        RawTerminal raw = terminal == null ? null : new RawTerminal();
        try (onCtrlC;
                session;
                raw) {
            return session.relayStreams(rawIn, rawOut, System.err);
        }
    }

    private void awaitStart(Api api) {
        var budget = new WaitBudget(ChronoUnit.FOREVER.getDuration());
        JobView job = Api.read(api.jobs().get(id), JobView.class);
        if (isYetToStart(job)) {
            command.commandLine().getErr().println("Waiting for " + DisplayFormat.status(job));
        }
        while (isYetToStart(job)) {
            budget.pause();
            job = Api.read(api.jobs().get(id), JobView.class);
        }
    }

    private static boolean isYetToStart(JobView job) {
        return job.state() == JobState.QUEUED || job.state() == JobState.STARTING;
    }
}
