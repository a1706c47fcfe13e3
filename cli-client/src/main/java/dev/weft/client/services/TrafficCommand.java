package dev.weft.client.services;

import dev.weft.client.api.Api;
import dev.weft.client.api.Query;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.TimeZoneOption;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.input.InputFile;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.TrafficReceipt;
import dev.weft.contracts.services.TrafficRow;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code weft traffic}. */
@Command(name = "traffic", description = "Give a service its past traffic, or a load balancer's current count.")
public final class TrafficCommand extends ClientCommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service.")
    private String service;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "HISTORY",
            description = "CSV with the columns time (or minute) and requests, and rows at a regular step."
                    + " - is standard input.")
    private @Nullable Path file;

    @Option(
            names = "--start",
            paramLabel = "TIME",
            description = "Of minute 0, as 2030-01-31T00:00:00Z. Default: the last row has just ended.")
    private @Nullable String start;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            defaultValue = "UTC",
            description = "Of the file's dates that name none. Default: ${DEFAULT-VALUE}.")
    private String zone;

    @Option(
            names = "--values",
            paramLabel = "KIND",
            description = "What the file's values are, if its heading does not say: counts, per-second, per-minute or"
                    + " cumulative.")
    private @Nullable String values;

    @Option(
            names = "--requests",
            paramLabel = "N",
            description = "In place of a file: the requests in the last --span.")
    private @Nullable Long requests;

    @Option(
            names = "--span",
            paramLabel = "DURATION",
            defaultValue = "1m",
            description = "What --requests was counted over. Default: ${DEFAULT-VALUE}.")
    private String span;

    @Option(names = "--concurrency", paramLabel = "N", description = "The mean number of open requests in that span.")
    private @Nullable Double concurrency;

    @Option(names = "--source", paramLabel = "NAME", description = "Tells load balancers apart. They add up.")
    private @Nullable String source;

    @Mixin
    private Output output;

    private byte[] history = {};

    @Override
    protected void checkInput() {
        if ((file == null) == (requests == null)) {
            throw CommandException.badInput("give either a file of history or --requests");
        }
        if (file != null) {
            zone = TimeZoneOption.named(zone).getId();
            try {
                history = InputFile.read(file, TrafficRow.MAX_FILE_MEBIBYTES);
            } catch (BadInputException refusal) {
                throw CommandException.badFile(file, refusal);
            }
        }
    }

    private JsonNode postCount(Api api) {
        ObjectNode count = Json.MAPPER
                .createObjectNode()
                .put("requests", requests)
                .put("span", span)
                .put("concurrency", concurrency)
                .put("source", source);
        return api.services().postTraffic(service, Json.write(count));
    }

    /** The gateway reads the file, so that the API and this command accept the same files. */
    private JsonNode postHistory(Api api) {
        Query options = Query.NONE.with("start", start).with("timeZone", zone).with("values", values);
        return api.services().postTrafficFile(service, history, options);
    }

    @Override
    protected int run(Endpoint stack) {
        JsonNode reply = file == null ? postCount(stack.api()) : postHistory(stack.api());
        TrafficReceipt receipt = Api.read(reply, TrafficReceipt.class);
        output.print(receipt, out -> {
            out.println(
                    file == null
                            ? "Counted."
                            : service + " has " + receipt.accepted() + " rows of history from this file.");
            if (receipt.skipped() > 0) {
                out.println("Skipped " + receipt.skipped() + " that are over " + TrafficRow.RETENTION.toDays()
                        + " days old, or have not ended.");
            }
        });
        return ExitCode.OK;
    }
}
