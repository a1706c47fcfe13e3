package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.OutageTolerance;
import dev.weft.client.command.TimeoutOption;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "wait",
        description = "Wait until jobs have ended.",
        exitCodeListHeading = "Exit codes:%n",
        exitCodeList = {
            "0:Every job succeeded.",
            "1:A job failed or was cancelled, or Weft is unreachable.",
            "2:Bad input, such as an unknown job.",
            "124:The timeout passed first."
        })
public final class WaitCommand extends ClientCommand {
    @Parameters(paramLabel = "ID", arity = "1..*", description = "The jobs.")
    private List<String> ids;

    @Mixin
    private TimeoutOption timeout;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        var unused = timeout.limit();
    }

    @Override
    protected int run(Endpoint stack) {
        var budget = new WaitBudget(timeout.limit());
        // All are read before any is awaited, so that a mistyped id is refused at once.
        Map<String, JsonNode> jobs = new LinkedHashMap<>();
        ids.forEach(id -> jobs.put(id, stack.api().jobs().get(id)));
        var waiter = new JobEndWaiter(stack, OutageTolerance.LONGEST, output.err());
        jobs.replaceAll((id, job) -> waiter.awaitEnd(id, job, budget));

        List<JsonNode> lastSeen = List.copyOf(jobs.values());
        JobLines.print(output, lastSeen, ids.size());
        return exitCode(Api.read(lastSeen, JobView.class));
    }

    private int exitCode(List<JobView> jobs) {
        long unfinished = jobs.stream().filter(job -> !job.state().hasEnded()).count();
        long unsuccessful =
                jobs.stream().filter(job -> job.state() != JobState.SUCCEEDED).count();
        if (unfinished > 0) {
            output.err().println("weft: timed out with " + unfinished + " of " + jobs.size() + " jobs not ended");
            return TimeoutOption.TIMED_OUT;
        }
        if (unsuccessful > 0) {
            throw CommandException.failed(unsuccessful + " of " + jobs.size() + " jobs did not succeed");
        }
        return ExitCode.OK;
    }
}
