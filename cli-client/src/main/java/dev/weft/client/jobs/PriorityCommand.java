package dev.weft.client.jobs;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "priority",
        description = "Change the priority of a queued job, or of an array's queued jobs. They keep their age.")
public final class PriorityCommand extends ClientCommand {
    @Parameters(index = "0", paramLabel = "ID", description = "The job or array.")
    private String id;

    @Parameters(index = "1", paramLabel = "N", description = "From 1 to the queue's maxPriority; higher goes first.")
    private int priority;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        output.print(
                stack.api().jobs().prioritize(id, priority),
                out -> out.println(Text.printable(id) + " has priority " + priority));
        return ExitCode.OK;
    }
}
