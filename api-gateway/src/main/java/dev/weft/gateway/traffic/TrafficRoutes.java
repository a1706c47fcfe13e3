package dev.weft.gateway.traffic;

import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.TrafficUploaded;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ServiceView;
import dev.weft.contracts.services.TrafficReceipt;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.gateway.proxy.Publisher;
import dev.weft.gateway.relay.Relay;
import dev.weft.gateway.relay.Source;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.QueryRules;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.kafka.KafkaException;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts traffic that the proxy has not seen on the bus. */
@RestController
@Tag(name = "Services")
class TrafficRoutes {
    private static final int MAX_JSON_KIB = 2048;

    private final Relay relay;
    private final Source admission;
    private final Publisher publisher;
    private final Duration patience;

    TrafficRoutes(Relay relay, GatewaySettings settings, Publisher publisher) {
        this.relay = relay;
        this.publisher = publisher;
        admission = new Source("admission", settings.admissionUrl());
        patience = settings.replyTimeout();
    }

    @PostMapping("/v1/services/{name}/traffic")
    @Operation(
            summary = "Report a service's traffic",
            description = "A load balancer's current count, or history: JSON with a row for every 10 minutes, or CSV"
                    + " at any regular step. For the service's owner, or an admin.")
    @Parameter(
            name = "start",
            in = ParameterIn.QUERY,
            description = "For CSV that counts minutes: the time of minute 0. Without it, the last row has just ended.",
            schema = @Schema(type = "string", format = "date-time"))
    @Parameter(
            name = "timeZone",
            in = ParameterIn.QUERY,
            description = "For CSV with dates: the zone of those that name none. Without it, UTC.",
            schema = @Schema(type = "string"))
    @Parameter(
            name = "values",
            in = ParameterIn.QUERY,
            description = "For CSV whose heading does not say, such as timestamp,value: what the values are.",
            schema =
                    @Schema(
                            type = "string",
                            allowableValues = {"counts", "per-second", "per-minute", "cumulative"}))
    @RequestBody(
            required = true,
            content = {
                @Content(mediaType = "application/json", schema = @Schema(ref = "Traffic")),
                @Content(
                        mediaType = "text/csv",
                        schema = @Schema(type = "string", example = "minute,requests\n0,5200\n10,4900"))
            })
    @ApiResponse(
            responseCode = "200",
            description = "The bus has it.",
            content = @Content(schema = @Schema(ref = "TrafficReceipt")))
    @ApiResponse(responseCode = "400", description = "malformed_json, malformed_csv, unknown_field or invalid_field")
    @ApiResponse(responseCode = "404", description = "no_such_service")
    TrafficReceipt postTraffic(@PathVariable("name") String name, HttpServletRequest request)
            throws IOException, InterruptedException {
        // The body is read first: asking for a parameter would consume a body that curl has labelled as a form.
        byte[] csv = String.valueOf(request.getContentType()).contains("csv")
                ? Bodies.read(request, TrafficRow.MAX_FILE_MEBIBYTES * 1024)
                : null;
        ObjectNode body = csv == null ? Bodies.object(request, MAX_JSON_KIB) : Json.MAPPER.createObjectNode();
        QueryRules.allowOnly(
                request, csv == null ? new String[] {"start"} : new String[] {"start", "timeZone", "values"});
        if (request.getParameter("start") != null) {
            body.put("start", request.getParameter("start"));
        }
        JsonNode service = ownService(name, request);
        Instant now = Instant.now();
        var traffic = new TrafficBody(
                body, service.hasNonNull("concurrencyPerReplica") ? Load.CONCURRENCY : Load.REQUESTS_PER_SECOND, now);
        if (csv == null && !body.has("history")) {
            publish(traffic.current(service.path("pool").asString(), name));
            return new TrafficReceipt(name, 1, 0);
        }
        List<TrafficRow> given = csv == null ? traffic.history() : traffic.history(CsvHistory.read(csv, request));
        List<TrafficRow> kept = given.stream()
                .filter(row -> row.time().isBefore(TrafficRow.start(now)))
                .filter(row -> row.time().isAfter(now.minus(TrafficRow.RETENTION)))
                .toList();
        if (kept.isEmpty()) {
            throw ApiException.invalid("history", "has no row of the last " + TrafficRow.RETENTION.toDays() + " days");
        }
        publish(new TrafficUploaded(name, service.path("revision").asLong(), kept));
        return new TrafficReceipt(name, kept.size(), given.size() - kept.size());
    }

    /** Traffic orders GPUs, so not everyone may report it. */
    private JsonNode ownService(String name, HttpServletRequest request) throws InterruptedException {
        var missing = new ApiException(HttpStatus.NOT_FOUND, "no_such_service", "there is no service " + name);
        if (!ServiceView.NAME.matcher(name).matches()) {
            throw missing;
        }
        JsonNode service = relay.ask(admission, "/v1/services/" + name, request).orElseThrow(() -> missing);
        if (!TokenCheck.caller(request).actsFor(service.path("user").asString())) {
            throw ApiException.forbidden("only its owner or an admin may report the traffic of " + name);
        }
        return service;
    }

    private void publish(Message message) throws InterruptedException {
        try {
            publisher.publish(message).get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException | KafkaException down) {
            throw ApiException.noAnswerFrom("Kafka");
        }
    }
}
