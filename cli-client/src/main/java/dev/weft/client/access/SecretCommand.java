package dev.weft.client.access;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.access.SecretView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.contracts.input.StrictText;
import java.io.Console;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** A secret's value is never taken as an argument, because the process list and the shell's history would show it. */
@Command(
        name = "secret",
        description = "Store, list and delete the secrets that jobs name.",
        subcommands = {SecretCommand.Put.class, SecretCommand.Listing.class, SecretCommand.Delete.class})
public final class SecretCommand {
    private SecretCommand() {}

    /** Drops one final line ending, which editors and {@code echo} add. */
    static String text(byte[] bytes) {
        try {
            return StrictText.decode(bytes).replaceFirst("\r?\n\\z", "");
        } catch (CharacterCodingException binary) {
            throw new BadInputException("a secret must be text: encode other data with base64");
        }
    }

    @Command(name = "put", description = "Store a secret from standard input or a file. It cannot be read back.")
    static final class Put extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "What jobs call it.")
        private String name;

        @Option(
                names = "--file",
                paramLabel = "FILE",
                defaultValue = "-",
                description = "Holds the value. Default: standard input.")
        private Path file;

        @Option(
                names = "--queue",
                paramLabel = "NAME",
                description = "Share it with all who may submit to this queue. Default: it is yours alone.")
        private @Nullable String queue;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            JsonNode stored = stack.api()
                    .access()
                    .putSecret(
                            name, queue == null ? Map.of("value", value()) : Map.of("value", value(), "queue", queue));
            String whose = queue == null ? "your own jobs and services" : "the queue " + queue;
            output.print(stored, out -> out.println("Stored " + name + " for " + whose + "."));
            return ExitCode.OK;
        }

        @SuppressWarnings("SystemConsoleNull") // It is null in Java 17, unless both streams are a terminal.
        private String value() {
            Console terminal = System.console();
            char[] typed = terminal != null && file.toString().equals("-") ? terminal.readPassword("Value: ") : null;
            try {
                return typed != null ? new String(typed) : text(InputFile.read(file, 1));
            } catch (BadInputException unusable) {
                throw CommandException.badFile(file, unusable);
            }
        }
    }

    @Command(name = "list", description = "List secrets, without their values.")
    static final class Listing extends ClientCommand {
        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            Page<JsonNode> secrets = stack.api().access().secrets();
            output.print(secrets, out -> {
                Table table = new Table().row("NAME", "QUEUE", "USER", "UPDATED");
                for (SecretView secret : Api.read(secrets.items(), SecretView.class)) {
                    table.row(
                            secret.name(),
                            secret.queue().isEmpty() ? "-" : secret.queue(),
                            secret.user(),
                            secret.updatedAt().truncatedTo(ChronoUnit.SECONDS));
                }
                table.print(out);
            });
            return ExitCode.OK;
        }
    }

    @Command(name = "delete", description = "Delete a secret. Running jobs keep its value.")
    static final class Delete extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "The secret.")
        private String name;

        @Option(
                names = "--queue",
                paramLabel = "NAME",
                description = "The one that is shared with this queue. Default: your own first.")
        private @Nullable String queue;

        @Option(names = "--user", paramLabel = "USER", description = "Whose it is. For admins.")
        private @Nullable String user;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            stack.api().access().deleteSecret(name, queue, user);
            output.print(Map.of("name", name), out -> out.println("Deleted the secret " + name + "."));
            return ExitCode.OK;
        }
    }
}
