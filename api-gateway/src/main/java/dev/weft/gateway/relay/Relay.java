package dev.weft.gateway.relay;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.FairLimit;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Passes a request to an inner service, and each part of the reply back as it arrives. */
@Component
public class Relay {
    /** Other than streams. Each keeps a thread here and in an inner service, for as long as its caller is slow. */
    private static final int MAX_REQUESTS = 1000;

    private final InnerClient client;
    private final FileToken token;
    private final Connections connections;
    private final GatewaySettings settings;
    private final FairLimit requests = new FairLimit(MAX_REQUESTS);
    private final FairLimit logStreams;

    Relay(GatewaySettings settings, InnerTokens tokens, Connections connections) {
        this.connections = connections;
        token = tokens.services();
        this.client = new InnerClient(tokens.services());
        this.settings = settings;
        logStreams = new FairLimit(settings.maxLogStreams());
    }

    public void forward(Source source, HttpServletRequest request, HttpServletResponse response) throws IOException {
        FairLimit.Place place = requests.take(TokenCheck.caller(request), Names.RATE_LIMITED, "requests");
        try (place) {
            relay(source, request, response, settings.replyTimeout());
        }
    }

    /** Reads from an inner service, as the request's caller. Empty if that has no such thing. */
    public Optional<JsonNode> ask(Source source, String path, HttpServletRequest request) throws InterruptedException {
        HttpRequest.Builder question = HttpRequest.newBuilder(
                        URI.create(source.url().toString().replaceFirst("/$", "") + path))
                .timeout(settings.replyTimeout());
        TokenCheck.caller(request).headers().forEach(question::header);
        try {
            HttpResponse<String> reply = client.send(question.build(), HttpResponse.BodyHandlers.ofString());
            if (reply.statusCode() == HttpStatus.NOT_FOUND.value()) {
                return Optional.empty();
            }
            if (reply.statusCode() != HttpStatus.OK.value()) {
                throw source.unavailable("answered with the status " + reply.statusCode());
            }
            return Optional.of(Json.MAPPER.readTree(reply.body()));
        } catch (IOException down) {
            throw source.unavailable("does not answer");
        }
    }

    /** Logs may take hours, so only so many are read at once, which leaves threads for the other routes. */
    public void forwardLog(Source source, boolean follow, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        FairLimit.Place place = logStreams.take(
                TokenCheck.caller(request), LogProtocol.TOO_MANY_FOLLOWERS, "logs and streams of events");
        try (place) {
            relay(source, request, response, follow ? ChronoUnit.FOREVER.getDuration() : settings.replyTimeout());
        }
    }

    private void relay(Source source, HttpServletRequest request, HttpServletResponse response, Duration maxSilence)
            throws IOException {
        new InnerCall(source, request, response, maxSilence)
                .make(InnerRequests.of(request, source, token), connections);
    }
}
