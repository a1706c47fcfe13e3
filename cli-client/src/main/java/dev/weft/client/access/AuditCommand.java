package dev.weft.client.access;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.api.Page;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "audit", description = "List admin actions, newest first. For admins.")
public final class AuditCommand extends ClientCommand {
    @Option(names = "--user", paramLabel = "NAME", description = "Only this user's.")
    private @Nullable String user;

    @Option(names = "--limit", paramLabel = "N", defaultValue = "100", description = "Default: ${DEFAULT-VALUE}.")
    private int limit;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        if (limit < 1) {
            throw CommandException.badInput("--limit must be at least 1, not " + limit);
        }
    }

    @Override
    protected int run(Endpoint stack) {
        Page<JsonNode> records = stack.api().access().audit(user, limit);
        output.print(records, out -> {
            Table table = new Table().row("TIME", "USER", "TOKEN", "FROM", "ACTION", "STATUS", "DETAIL");
            for (AuditRecord action : Api.read(records.items(), AuditRecord.class)) {
                table.row(
                        action.at().truncatedTo(ChronoUnit.SECONDS),
                        action.user(),
                        action.token(),
                        action.address(),
                        action.method() + " " + action.path(),
                        action.status() == null ? "-" : action.status(),
                        requireNonNullElse(action.detail(), ""));
            }
            table.print(out);
        });
        return ExitCode.OK;
    }
}
