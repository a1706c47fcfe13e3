package dev.weft.gateway.traffic;

import dev.weft.contracts.api.Names;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.TrafficUploaded;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.services.Load;
import dev.weft.contracts.services.ServiceView;
import dev.weft.contracts.services.TrafficReceipt;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.gateway.forwarding.Upstream;
import dev.weft.gateway.proxy.Publisher;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.FairLimit;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.kafka.KafkaException;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClientException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.util.DefaultUriBuilderFactory;
import org.springframework.web.util.UriBuilderFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts traffic that the proxy has not seen on the bus. */
@RestController
class TrafficRoutes {
    private static final int MAX_JSON_KIB = 2048;

    /** Each holds its whole file in memory. */
    private final FairLimit uploads = new FairLimit(8);

    private final Admission admission;
    private final UriBuilderFactory admissionUrl;
    private final Publisher publisher;
    private final Duration publishTimeout;

    interface Admission {
        @GetExchange("/v1/services/{name}")
        JsonNode service(
                UriBuilderFactory admission, @PathVariable String name, @RequestHeader Map<String, String> caller);
    }

    TrafficRoutes(InnerTokens tokens, GatewaySettings settings, Publisher publisher) {
        this.publisher = publisher;
        admission = InnerClient.create(Admission.class, tokens.services(), settings.replyTimeout());
        admissionUrl = new DefaultUriBuilderFactory(settings.admissionUrl().toString());
        publishTimeout = settings.replyTimeout();
    }

    @PostMapping("/v1/services/{name}/traffic")
    TrafficReceipt postTraffic(@PathVariable("name") String name, HttpServletRequest request)
            throws IOException, InterruptedException {
        // The body is read before the parameters: asking for one would consume a body that curl has labelled as a form.
        if (!String.valueOf(request.getContentType()).contains("csv")) {
            ObjectNode body = Bodies.object(request, MAX_JSON_KIB);
            QueryRules.allowOnly(request, "start");
            return accept(name, ownService(name, request), body, null, request);
        }
        JsonNode service = ownService(name, request);
        FairLimit.Slot slot = uploads.take(TokenCheck.caller(request), Names.RATE_LIMITED, "uploads of traffic");
        try (slot) {
            byte[] csv = Bodies.read(request, TrafficRow.MAX_FILE_MEBIBYTES * 1024);
            QueryRules.allowOnly(request, "start", "timeZone", "values");
            return accept(name, service, Json.MAPPER.createObjectNode(), csv, request);
        }
    }

    private TrafficReceipt accept(
            String name, JsonNode service, ObjectNode body, byte @Nullable [] csv, HttpServletRequest request)
            throws InterruptedException {
        if (request.getParameter("start") != null) {
            body.put("start", request.getParameter("start"));
        }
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
    private JsonNode ownService(String name, HttpServletRequest request) {
        var missing = new ApiException(HttpStatus.NOT_FOUND, "no_such_service", "there is no service " + name);
        if (!ServiceView.NAME.matcher(name).matches()) {
            throw missing;
        }
        JsonNode service;
        try {
            service = admission.service(
                    admissionUrl, name, TokenCheck.caller(request).headers());
        } catch (HttpClientErrorException.NotFound unknown) {
            throw missing;
        } catch (RestClientException down) {
            throw Upstream.ADMISSION.unavailable("does not answer");
        }
        if (!TokenCheck.caller(request).actsFor(service.path("user").asString())) {
            throw ApiException.forbidden("only its owner or an admin may report the traffic of " + name);
        }
        return service;
    }

    private void publish(Message message) throws InterruptedException {
        try {
            publisher.publish(message).get(publishTimeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException | KafkaException down) {
            throw ApiException.noAnswerFrom("Kafka");
        }
    }
}
