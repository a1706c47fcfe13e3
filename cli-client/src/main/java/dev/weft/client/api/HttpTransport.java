package dev.weft.client.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.access.GatewayTrustManager;
import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** HTTP calls to a gateway. Uses {@link HttpURLConnection}, since the newer client sets up TLS even for plain HTTP. */
final class HttpTransport {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /**
     * Longer than the gateway's own timeout, so that the user sees the gateway's error, which names the slow service.
     */
    private static final Duration REPLY_TIMEOUT = Duration.ofSeconds(20);

    /** How long to keep retrying a request that was refused for exceeding the token's rate limit. */
    private static final Duration RATE_LIMIT_RETRY_LIMIT = Duration.ofMinutes(1);

    private static final int COPY_BUFFER_BYTES = 64 * 1024;

    private final String root;
    private final String token;
    private @Nullable SSLSocketFactory tls;

    HttpTransport(URI url, String token) {
        root = url.toString().replaceFirst("/+$", "");
        this.token = token;
    }

    JsonNode get(String path) {
        return json(() -> open("GET", path), null);
    }

    JsonNode delete(String path) {
        return json(() -> open("DELETE", path), null);
    }

    JsonNode post(String path, String body, @Nullable String idempotencyKey) {
        return json(() -> openWithBody("POST", path, idempotencyKey), body.getBytes(UTF_8));
    }

    JsonNode postCsv(String path, byte[] file) {
        return json(
                () -> {
                    HttpURLConnection call = openWithBody("POST", path, null);
                    call.setRequestProperty("Content-Type", "text/csv");
                    return call;
                },
                file);
    }

    JsonNode put(String path, String body) {
        return json(() -> openWithBody("PUT", path, null), body.getBytes(UTF_8));
    }

    /** {@link HttpURLConnection} refuses this method, so it alone takes the newer client. */
    JsonNode patch(String path, String body) {
        HttpClient client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(GatewayTrustManager.of(token))
                .connectTimeout(CONNECT_TIMEOUT)
                .build();
        HttpRequest request = HttpRequest.newBuilder(URI.create(root + path))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .timeout(REPLY_TIMEOUT)
                .method("PATCH", HttpRequest.BodyPublishers.ofString(body))
                .build();
        var budget = new WaitBudget(RATE_LIMIT_RETRY_LIMIT);
        try {
            while (true) {
                HttpResponse<byte[]> reply = client.send(request, HttpResponse.BodyHandlers.ofByteArray());
                Optional<JsonNode> json = object(new ByteArrayInputStream(reply.body()));
                if (reply.statusCode() / 100 == 2) {
                    return json.orElseThrow(this::notWefts);
                }
                awaitRetryOrFail(
                        reply.statusCode(),
                        json.orElseGet(Json.MAPPER::createObjectNode),
                        reply.headers().firstValueAsLong("Retry-After").orElse(0),
                        budget);
            }
        } catch (SSLHandshakeException handshakeFailure) {
            throw noTls(handshakeFailure);
        } catch (ConnectException | HttpConnectTimeoutException refused) {
            throw unreachable(refused);
        } catch (IOException broken) {
            throw lost(broken);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw lost(new InterruptedIOException("interrupted"));
        }
    }

    JsonNode putBytes(String path, byte[] body) {
        return json(
                () -> {
                    HttpURLConnection call = openWithBody("PUT", path, null);
                    call.setRequestProperty("Content-Type", "application/octet-stream");
                    return call;
                },
                body);
    }

    /** The JDK ends a body that was cut short without a word, so the length is checked here. */
    byte[] getBytes(String path, int limit) {
        try {
            HttpURLConnection call = exchange(() -> open("GET", path), null);
            try (InputStream reply = call.getInputStream()) {
                byte[] body = reply.readNBytes(limit);
                if (body.length < call.getContentLengthLong()) {
                    throw new IOException("the reply is cut short");
                }
                return body;
            }
        } catch (IOException broken) {
            throw lost(broken);
        }
    }

    /** Copies the reply as it arrives, until it ends or nobody reads {@code out} any more. */
    void copy(String path, PrintStream out) {
        try (InputStream reply = exchange(() -> open("GET", path), null).getInputStream()) {
            copy(reply, out);
        } catch (IOException broken) {
            throw lost(broken);
        }
    }

    /**
     * The server closes the connection of a reader that pauses for a minute. So after a broken connection that
     * delivered any bytes, this connects again and resumes at {@code position}.
     */
    void copyLog(String path, boolean follow, LogPosition position, PrintStream out) {
        Supplier<HttpURLConnection> request = () -> {
            HttpURLConnection call = open("GET", path);
            call.setRequestProperty(LogProtocol.FROM_HEADER, position.cursor());
            if (follow) {
                call.setReadTimeout(0);
            }
            return call;
        };
        while (true) {
            long before = position.bytes();
            try {
                HttpURLConnection call = exchange(request, null);
                try (InputStream reply = call.getInputStream()) {
                    if (String.valueOf(call.getContentType()).startsWith(LogProtocol.CONTENT_TYPE)) {
                        position.advance(reply, out);
                    } else {
                        copy(reply, out);
                    }
                    return;
                }
            } catch (IOException broken) {
                if (position.bytes() == before) {
                    throw lost(broken);
                }
            }
        }
    }

    private static void copy(InputStream reply, PrintStream out) throws IOException {
        byte[] buffer = new byte[COPY_BUFFER_BYTES];
        int count;
        // checkError also flushes.
        while (!out.checkError() && (count = reply.read(buffer)) >= 0) {
            out.write(buffer, 0, count);
        }
    }

    EventStream listen(String path, Duration budget) {
        Duration silence = Collections.min(List.of(budget, EventStream.LONGEST_SILENCE));
        Supplier<HttpURLConnection> request = () -> {
            HttpURLConnection call = open("GET", path);
            call.setReadTimeout((int) Math.max(1, silence.toMillis()));
            return call;
        };
        try {
            HttpURLConnection call = exchange(request, null);
            return new EventStream(call.getInputStream(), call::disconnect);
        } catch (IOException broken) {
            throw lost(broken);
        }
    }

    private HttpURLConnection open(String method, String path) {
        try {
            var call = (HttpURLConnection) URI.create(root + path).toURL().openConnection();
            if (call instanceof HttpsURLConnection secure) {
                secure.setSSLSocketFactory(tls());
            }
            call.setRequestMethod(method);
            call.setRequestProperty("Authorization", "Bearer " + token);
            call.setRequestProperty("Accept", "*/*");
            call.setInstanceFollowRedirects(false);
            call.setConnectTimeout((int) CONNECT_TIMEOUT.toMillis());
            call.setReadTimeout((int) REPLY_TIMEOUT.toMillis());
            return call;
        } catch (IOException unusable) {
            throw unreachable(unusable);
        }
    }

    private HttpURLConnection openWithBody(String method, String path, @Nullable String idempotencyKey) {
        HttpURLConnection call = open(method, path);
        call.setDoOutput(true);
        call.setRequestProperty("Content-Type", "application/json");
        if (idempotencyKey != null) {
            call.setRequestProperty(Names.IDEMPOTENCY_HEADER, idempotencyKey);
        }
        return call;
    }

    /** All calls share one factory, because the JDK reuses a connection only for the same factory. */
    private synchronized SSLSocketFactory tls() {
        if (tls == null) {
            tls = GatewayTrustManager.of(token).getSocketFactory();
        }
        return tls;
    }

    private JsonNode json(Supplier<HttpURLConnection> request, byte @Nullable [] body) {
        try {
            HttpURLConnection call = exchange(request, body);
            try (InputStream reply = call.getInputStream()) {
                if (call.getResponseCode() == HttpURLConnection.HTTP_NO_CONTENT) {
                    return Json.MAPPER.createObjectNode();
                }
                return object(reply).orElseThrow(this::notWefts);
            }
        } catch (IOException broken) {
            throw lost(broken);
        }
    }

    /** Returns a call that has succeeded, with its reply yet to be read. */
    private HttpURLConnection exchange(Supplier<HttpURLConnection> request, byte @Nullable [] body) throws IOException {
        var budget = new WaitBudget(RATE_LIMIT_RETRY_LIMIT);
        while (true) {
            HttpURLConnection call = request.get();
            int status = send(call, body);
            if (status / 100 == 2) {
                return call;
            }
            awaitRetryOrFail(status, problem(call), call.getHeaderFieldInt("Retry-After", 0), budget);
        }
    }

    /** Returns only if the request was refused for the token's rate, and is to be sent again. */
    private void awaitRetryOrFail(int status, JsonNode problem, long retryAfterSeconds, WaitBudget budget) {

        String detail = problem.path("detail")
                .stringValueOpt()
                .orElse(root + " answered with HTTP status " + status + ": is that Weft's address?");
        String code = problem.path("code").stringValueOpt().orElse("");
        if (code.equals(LogProtocol.TOO_MANY_FOLLOWERS)) {
            throw new ApiFailure(Kind.BUSY, detail);
        }
        if (!code.equals(Names.RATE_LIMITED)) {
            throw new ApiFailure(
                    status >= 500 ? Kind.UNANSWERED : Kind.REFUSED,
                    detail,
                    problem.path("field").stringValue(null),
                    code);
        }
        if (budget.isSpent()) {
            throw new ApiFailure(Kind.UNANSWERED, detail);
        }
        budget.pause(Duration.ofSeconds(retryAfterSeconds));
    }

    private int send(HttpURLConnection call, byte @Nullable [] body) throws IOException {
        try {
            call.connect();
        } catch (SSLException handshakeFailure) {
            throw noTls(handshakeFailure);
        } catch (IOException refused) {
            throw unreachable(refused);
        }
        if (body != null) {
            try (OutputStream out = call.getOutputStream()) {
                out.write(body);
            }
        }
        return call.getResponseCode();
    }

    private static JsonNode problem(HttpURLConnection call) throws IOException {
        try (InputStream reply = call.getErrorStream()) {
            return (reply == null ? Optional.<JsonNode>empty() : object(reply))
                    .orElseGet(Json.MAPPER::createObjectNode);
        }
    }

    private static Optional<JsonNode> object(InputStream reply) throws IOException {
        try {
            return Optional.of(Json.MAPPER.readTree(reply.readAllBytes())).filter(JsonNode::isObject);
        } catch (JacksonException notJson) {
            return Optional.empty();
        }
    }

    private ApiFailure notWefts() {
        return new ApiFailure(Kind.UNANSWERED, "the reply from " + root + " is cut short, or is not Weft's");
    }

    private ApiFailure noTls(SSLException cause) {
        return new ApiFailure(Kind.UNREACHABLE, "no TLS connection to " + root + ": " + cause.getMessage());
    }

    private ApiFailure unreachable(IOException cause) {
        return new ApiFailure(
                Kind.UNREACHABLE,
                "cannot reach Weft at " + root + " (" + requireNonNullElse(cause.getMessage(), "no connection")
                        + "): start it with 'weft up', or check WEFT_URL");
    }

    private ApiFailure lost(IOException cause) {
        return new ApiFailure(
                Kind.UNANSWERED, "lost the connection to Weft at " + root + " (" + cause.getMessage() + ")");
    }
}
