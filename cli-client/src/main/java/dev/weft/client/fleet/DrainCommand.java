package dev.weft.client.fleet;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.json.Json;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "drain", description = "Take a host out of use. On-demand jobs run on, and spot jobs are queued again.")
public final class DrainCommand extends ClientCommand {
    @Parameters(paramLabel = "HOST", description = "The host.")
    private String host;

    @Option(
            names = "--by",
            paramLabel = "TIME",
            description =
                    "From now, as 2h, or a time, as 2030-01-31T22:00:00Z. Until then it takes jobs that will end in time. Default: at once.")
    private @Nullable String by;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Shown by 'weft hosts'.")
    private @Nullable String reason;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        JsonNode order = stack.api()
                .fleet()
                .drain(
                        host,
                        Json.write(Json.MAPPER.createObjectNode().put("by", by).put("reason", reason)));
        output.print(order, out -> {
            Instant at = Api.read(order, HostOrder.class).at();
            out.println(host
                    + (at == null ? " takes no more work." : " goes out of use at " + DisplayFormat.moment(at) + "."));
        });
        return ExitCode.OK;
    }
}
