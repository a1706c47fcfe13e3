package dev.weft.client.sharing;

import dev.weft.client.api.SharingCalls;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.contracts.input.StrictText;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** A secret is never taken as an argument, because the process list and the shell's history would show it. */
@Command(
        name = "webhook-secret",
        sortOptions = false,
        description = "Print the secret with which a queue's events are signed.")
final class WebhookSecretCommand extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The queue.")
    private String name;

    @Option(names = "--rotate", description = "Make a new one first. The old one signs beside it for 24 hours.")
    private boolean rotate;

    @Option(
            names = "--file",
            paramLabel = "FILE",
            description = "Rotate to the one in this file, or - for standard input.")
    private @Nullable Path file;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        SharingCalls calls = stack.api().sharing();
        JsonNode secret = rotate || file != null
                ? calls.rotateWebhookSecret(name, file == null ? null : read(file))
                : calls.webhookSecret(name);
        output.print(secret, out -> out.println(secret.path("secret").asString()));
        return ExitCode.OK;
    }

    private static String read(Path file) {
        try {
            // A secret is written on one line, and base64 breaks a long one.
            return StrictText.decode(InputFile.read(file, 1)).replaceAll("\\s", "");
        } catch (CharacterCodingException binary) {
            throw CommandException.badFile(file, new BadInputException("it must be text: whsec_ and then Base64"));
        } catch (BadInputException unusable) {
            throw CommandException.badFile(file, unusable);
        }
    }
}
