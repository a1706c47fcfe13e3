package dev.weft.client.fleet;

import dev.weft.client.api.Api;
import dev.weft.client.api.WaitBudget;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.TimeoutOption;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.contracts.api.DrainRequest;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.json.Moments;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "drain",
        description =
                "Take a host out of use. Spot jobs are queued again, and on-demand jobs run on unless you evict them.",
        exitCodeListHeading = "Exit codes:%n",
        exitCodeList = {
            "0:The order is stored. With --wait, the host is empty and out of use.",
            "1:The drain was ended, the host was lost, or Weft is unreachable.",
            "2:Bad input, such as an unknown host.",
            "124:The timeout passed first. The drain goes on."
        })
public final class DrainCommand extends ClientCommand {
    @Parameters(paramLabel = "HOST", description = "The host.")
    private String host;

    @Option(
            names = "--by",
            paramLabel = "TIME",
            description =
                    "From now, as 2h, or a time, as 2030-01-31T22:00 in your time zone or '22:00 Europe/Oslo'. Until then it takes jobs that will end in time. Default: at once.")
    private @Nullable String by;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Shown by 'weft hosts'.")
    private @Nullable String reason;

    @Option(
            names = "--evict",
            description =
                    "Also stop its on-demand jobs and queue them again, and stop replicas that find no room elsewhere.")
    private boolean evict;

    @Option(names = "--wait", description = "Return only once the host is empty, and show what is still there.")
    private boolean waits;

    @Mixin
    private TimeoutOption timeout;

    @Mixin
    private Output output;

    private Duration limit = Duration.ZERO;

    @Override
    protected void checkInput() {
        if (timeout.isGiven() && !waits) {
            throw CommandException.badInput("--timeout needs --wait");
        }
        if (by != null) {
            DrainRequest.ambiguity(by, ZoneId.systemDefault()).ifPresent(complaint -> {
                throw CommandException.badInput("--by " + complaint);
            });
        }
        limit = timeout.limit();
    }

    @Override
    protected int run(Endpoint stack) {
        ObjectNode body = Json.MAPPER
                .createObjectNode()
                .put("by", Moments.inLocalZone(by))
                .put("reason", reason);
        if (evict) {
            body.put("evict", true);
        }
        JsonNode order = stack.api().fleet().drain(host, Json.write(body));
        Instant at = Api.read(order, HostOrder.class).at();
        if (!waits) {
            output.print(order, out -> out.println(describe(at)));
            return ExitCode.OK;
        }
        output.err().println(describe(at));
        Optional<JsonNode> empty = new DrainWaiter(stack, host, at, output.err()).awaitEmpty(new WaitBudget(limit));
        empty.ifPresent(view -> output.print(view, out -> out.println(host + " is empty.")));
        return empty.isPresent() ? ExitCode.OK : TimeoutOption.TIMED_OUT;
    }

    private String describe(@Nullable Instant at) {
        return host
                + (at == null ? " takes no more work" : " goes out of use at " + DisplayFormat.moment(at))
                + (evict ? ", and its work is evicted" + (at == null ? "." : " then.") : ".");
    }
}
