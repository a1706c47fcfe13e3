package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.api.ApiFailure;
import dev.weft.client.api.Query;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.contracts.jobs.Cancellations;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "cancel", description = "Cancel jobs or arrays, by id or by label. One that has ended stays as it is.")
public final class CancelCommand extends ClientCommand {
    @Parameters(paramLabel = "ID", description = "The jobs.")
    private List<String> ids = new ArrayList<>();

    @Option(
            names = "--label",
            paramLabel = "KEY=VALUE",
            description = "Cancel your jobs that have this label. May be repeated.")
    private List<String> labels = new ArrayList<>();

    @Option(names = "--queue", paramLabel = "QUEUE", description = "With --label: only this queue's jobs.")
    private @Nullable String queue;

    @Option(
            names = "--user",
            paramLabel = "USER",
            description = "With --label, for an admin or a queue's admin: this user's jobs in place of your own.")
    private @Nullable String user;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        if (ids.isEmpty() == labels.isEmpty()) {
            throw CommandException.badInput("give either the jobs' ids or --label KEY=VALUE");
        }
        if (labels.isEmpty() && (queue != null || user != null)) {
            throw CommandException.badInput("--queue and --user go with --label");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        return labels.isEmpty() ? cancelByIds(stack) : cancelByLabel(stack.api());
    }

    private int cancelByLabel(Api api) {
        Query filter = Query.NONE.withEach("label", labels).with("queue", queue).with("user", user);
        int count = 0;
        Cancellations part;
        do {
            part = Api.read(api.jobs().cancel(filter), Cancellations.class);
            count += part.cancelled();
        } while (part.more());
        var all = new Cancellations(count, false);
        output.print(
                all,
                out -> out.println("Cancelled " + all.cancelled() + " of "
                        + (user == null ? "your" : Text.printable(user) + "'s") + " jobs."));
        return ExitCode.OK;
    }

    private int cancelByIds(Endpoint stack) {
        List<JsonNode> jobs = new ArrayList<>();
        try {
            for (String id : ids) {
                cancel(stack.api(), id, jobs);
            }
        } finally {
            JobLines.print(output, jobs, ids.size());
        }
        return jobs.size() == ids.size() ? ExitCode.OK : ExitCode.USAGE;
    }

    /** One mistyped id must not leave the other jobs running. */
    private void cancel(Api api, String id, List<JsonNode> cancelled) {
        try {
            cancelled.add(api.jobs().cancel(id));
        } catch (ApiFailure failure) {
            if (failure.kind() != ApiFailure.Kind.REFUSED) {
                throw failure;
            }
            output.err().println("weft: " + failure.getMessage());
        }
    }
}
