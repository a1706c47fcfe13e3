package dev.weft.client.fleet;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "forget", description = "Delete a host that is gone. Its attempts end as lost.")
public final class ForgetCommand extends ClientCommand {
    @Parameters(paramLabel = "HOST", description = "The host.")
    private String host;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        output.print(stack.api().fleet().deleteHost(host), out -> out.println(host + " is deleted."));
        return ExitCode.OK;
    }
}
