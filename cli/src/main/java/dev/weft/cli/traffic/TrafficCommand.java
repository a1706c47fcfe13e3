package dev.weft.cli.traffic;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Zones;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.TrafficReceipt;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.simulator.traffic.Traffic;
import dev.weft.simulator.traffic.TrafficReader;
import java.nio.file.Path;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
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
            description = "CSV with the columns time (or minute) and requests, and a row for every 10 minutes."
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

    private final ObjectNode body = Json.MAPPER.createObjectNode();
    private int tooOld;

    @Override
    protected void checkInput() {
        if ((file == null) == (requests == null)) {
            throw CommandException.badInput("give either a file of history or --requests");
        }
        if (file == null) {
            body.put("requests", requests)
                    .put("span", span)
                    .put("concurrency", concurrency)
                    .put("source", source);
            return;
        }
        try {
            putHistory(TrafficReader.read(file, Zones.named(zone)));
        } catch (BadInputException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    /** Rows that the stack would not keep stay here, so that a long file fits in a request. */
    private void putHistory(Traffic traffic) {
        if (traffic.dated() && start != null) {
            throw CommandException.badInput("--start is for a file that counts minutes, and this one has dates");
        }
        Instant oldest =
                traffic.counts().get(traffic.counts().size() - 1).time().minus(TrafficRow.RETENTION);
        ArrayNode rows = body.put("start", start).putArray("history");
        for (Traffic.Count count : traffic.counts()) {
            if (count.time().isBefore(oldest)) {
                tooOld++;
                continue;
            }
            ObjectNode row = rows.addObject().put("requests", count.requests()).put("concurrency", count.concurrency());
            if (traffic.dated()) {
                row.put("time", count.time().toString());
            } else {
                row.put("minute", traffic.minute(count.time()));
            }
        }
    }

    @Override
    protected int run(Endpoint stack) {
        JsonNode reply = stack.api().services().postTraffic(service, Json.write(body));
        TrafficReceipt got = Api.read(reply, TrafficReceipt.class);
        var receipt = new TrafficReceipt(got.service(), got.accepted(), got.skipped() + tooOld);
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
