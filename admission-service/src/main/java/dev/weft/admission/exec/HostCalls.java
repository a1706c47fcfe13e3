package dev.weft.admission.exec;

import dev.weft.admission.fleet.Fleet;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import dev.weft.platform.access.InnerClient;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.FairLimit;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** Sends a host a call, and makes its reply the caller's. */
@Component
class HostCalls {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    /** An open session always has a call waiting, on a thread here and on one of the gateway. */
    private static final int MAX_CALLS = 200;

    /** Twice the most output that a host keeps unread, in Base64. */
    private static final int MAX_REPLY_BYTES = 1 << 20;

    private final Fleet fleet;
    private final RestClient http;
    private final FairLimit calls = new FairLimit(MAX_CALLS);

    HostCalls(Fleet fleet, InnerTokens tokens) {
        this.fleet = fleet;
        this.http = InnerClient.create(tokens.hosts(), TIMEOUT);
    }

    ResponseEntity<byte[]> call(Caller caller, String host, HttpMethod method, String target, @Nullable Object body) {
        RestClient.RequestBodySpec request =
                http.method(method).uri(URI.create(fleet.url(host).orElseThrow(() -> silent(host)) + target));
        if (body != null) {
            request.contentType(MediaType.APPLICATION_JSON).body(Json.MAPPER.writeValueAsBytes(body));
        }
        FairLimit.Slot slot = calls.take(caller, Names.RATE_LIMITED, "calls to sessions");
        try (slot) {
            // Spring would close the reply by reading it to its end, and a host could make that endless.
            return request.exchangeForRequiredValue((sent, reply) -> passOn(host, reply), false);
        } catch (RestClientException down) {
            throw silent(host);
        }
    }

    private static ResponseEntity<byte[]> passOn(String host, ClientHttpResponse reply) throws IOException {
        try (InputStream body = reply.getBody()) {
            HttpStatusCode status = reply.getStatusCode();
            // A 401 is about the services' token, and must not be blamed on the caller's.
            if (status.is5xxServerError() || status.isSameCodeAs(HttpStatus.UNAUTHORIZED)) {
                throw silent(host);
            }
            return ResponseEntity.status(status)
                    .contentType(status.isError() ? MediaType.APPLICATION_PROBLEM_JSON : MediaType.APPLICATION_JSON)
                    .body(body.readNBytes(MAX_REPLY_BYTES));
        }
    }

    private static ApiException silent(String host) {
        return ApiException.unavailable("host " + host + " does not answer");
    }
}
