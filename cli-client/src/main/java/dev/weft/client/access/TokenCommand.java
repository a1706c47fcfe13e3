package dev.weft.client.access;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Page;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "token",
        description = "Make, list and revoke tokens. For admins.",
        subcommands = {TokenCommand.Create.class, TokenCommand.Listing.class, TokenCommand.Revoke.class})
public final class TokenCommand {
    private TokenCommand() {}

    @Command(name = "create", description = "Print a token. It cannot be read again.")
    static final class Create extends ClientCommand {
        @Parameters(paramLabel = "USER", description = "Whose it is.")
        private String user;

        @Option(
                names = "--role",
                paramLabel = "ROLE",
                defaultValue = "user",
                description = "admin, user, viewer, client or join. Default: ${DEFAULT-VALUE}.")
        private String role;

        @Option(names = "--uid", paramLabel = "N", description = "The account that the user's work runs as.")
        private @Nullable Integer uid;

        @Option(names = "--gids", paramLabel = "N", split = ",", description = "Its groups, the primary one first.")
        private @Nullable List<Integer> gids;

        @Option(names = "--expires-in", paramLabel = "DURATION", description = "Such as 90d. Default: never.")
        private @Nullable String expiresIn;

        @Option(
                names = "--default-queue",
                paramLabel = "QUEUE",
                description = "Where its jobs and services go if they name no queue.")
        private @Nullable String defaultQueue;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            Map<String, @Nullable Object> request = new HashMap<>(Map.of("user", user, "role", role));
            request.put("uid", uid);
            request.put("gids", gids);
            request.put("expiresIn", expiresIn);
            request.put("defaultQueue", defaultQueue);
            JsonNode made = stack.api().access().createToken(request);
            output.print(
                    made, out -> out.println(Text.printable(made.path("token").asString())));
            return ExitCode.OK;
        }
    }

    @Command(name = "list", description = "List tokens, and the credentials of joined hosts.")
    static final class Listing extends ClientCommand {
        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            Page<JsonNode> tokens = stack.api().access().tokens();
            output.print(tokens, out -> {
                Table table = new Table().row("ID", "USER", "ROLE", "UID", "CREATED", "EXPIRES", "QUEUE");
                for (TokenView token : Api.read(tokens.items(), TokenView.class)) {
                    table.row(
                            token.id(),
                            token.user(),
                            token.role().wireName(),
                            token.uid() == null ? "-" : token.uid(),
                            token.createdAt().truncatedTo(ChronoUnit.SECONDS),
                            token.expiresAt() == null
                                    ? "never"
                                    : token.expiresAt().truncatedTo(ChronoUnit.SECONDS),
                            requireNonNullElse(token.defaultQueue(), "-"));
                }
                table.print(out);
            });
            return ExitCode.OK;
        }
    }

    @Command(name = "revoke", description = "Make a token, or a host's credential, stop working.")
    static final class Revoke extends ClientCommand {
        @Parameters(paramLabel = "ID", description = "As 'weft token list' shows it.")
        private String id;

        @Override
        protected int run(Endpoint stack) {
            stack.api().access().revokeToken(id);
            return ExitCode.OK;
        }
    }
}
