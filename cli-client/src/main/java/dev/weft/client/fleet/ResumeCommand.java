package dev.weft.client.fleet;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "resume", description = "Put a drained or faulty host back in use.")
public final class ResumeCommand extends ClientCommand {
    @Parameters(paramLabel = "HOST", description = "The host.")
    private String host;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        output.print(stack.api().fleet().resume(host), out -> out.println(host + " may take work again."));
        return ExitCode.OK;
    }
}
