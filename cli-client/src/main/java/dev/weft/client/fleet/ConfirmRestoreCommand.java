package dev.weft.client.fleet;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "confirm-restore",
        description = "Let a restored stack use its backup's tokens, start its queued jobs and give joined hosts work."
                + " First revoke and cancel again what was revoked and cancelled after the backup.")
public final class ConfirmRestoreCommand extends ClientCommand {
    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        output.print(
                stack.api().fleet().confirmRestore(),
                out -> out.println("The backup's tokens work again, and its queued jobs may start."));
        return ExitCode.OK;
    }
}
