package dev.weft.executor.join;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Trust;
import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.json.Json;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.Silences;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import tools.jackson.core.JacksonException;

/** Calls to a stack's gateway with one token. */
public final class Gateway {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** Longer than any wait of the gateway's own, so that only a dead connection reaches it. */
    private static final Duration REPLY_TIMEOUT = HostProtocol.POLL.plusSeconds(10);

    private final HttpClient http;
    private final String root;
    private final Map<String, String> headers;

    /** Weft understood the request, and answered with a problem. */
    public static final class Refusal extends IOException {
        private static final long serialVersionUID = 1;
        private final String code;

        Refusal(String code, String detail) {
            super(detail);
            this.code = code;
        }

        public String code() {
            return code;
        }
    }

    public Gateway(URI url, String token) {
        this(url, "Bearer " + token, Map.of(), HttpClient.newBuilder().sslContext(Trust.of(token)));
    }

    /** For an inner service that answers the same routes. */
    Gateway(URI url, FileToken token, Map<String, String> caller) {
        this(url, token.authorization(), caller, HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY));
    }

    private Gateway(URI url, String authorization, Map<String, String> more, HttpClient.Builder client) {
        this.http = client.version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(CONNECT_TIMEOUT)
                .build();
        this.root = url.toString().replaceFirst("/+$", "");
        this.headers = new HashMap<>(more);
        headers.put(HttpHeaders.AUTHORIZATION, authorization);
    }

    /** Empty if the reply has no content. */
    public <T> Optional<T> get(String path, Class<T> type) throws IOException, InterruptedException {
        return read(send(request(path).timeout(REPLY_TIMEOUT)), type);
    }

    public <T> Optional<T> post(String path, Object body, Class<T> type) throws IOException, InterruptedException {
        return read(
                send(request(path)
                        .timeout(REPLY_TIMEOUT)
                        .header(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_JSON_VALUE)
                        .POST(BodyPublishers.ofString(Json.write(body)))),
                type);
    }

    /** It lasts as long as the reader at the other end takes. */
    void upload(String path, Map<String, String> more, InputStream body) throws IOException, InterruptedException {
        HttpRequest.Builder request = request(path)
                .header(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_OCTET_STREAM_VALUE)
                .POST(BodyPublishers.ofInputStream(() -> body));
        more.forEach(request::header);
        send(request);
    }

    /** The JDK's client leaves the message out of most failures to connect. */
    public static String describe(IOException failure) {
        if (failure instanceof ConnectException) {
            return NestedExceptionUtils.getMostSpecificCause(failure) instanceof UnresolvedAddressException
                    ? "no such machine is known"
                    : "no connection could be made";
        }
        return requireNonNullElse(failure.getMessage(), failure.toString());
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(root + path));
        headers.forEach(request::header);
        return request;
    }

    private HttpResponse<byte[]> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpRequest built = request.build();
        HttpResponse<byte[]> reply = http.send(built, Silences.limited(built, BodyHandlers.ofByteArray()));
        if (HttpStatusCode.valueOf(reply.statusCode()).is2xxSuccessful()) {
            return reply;
        }
        ApiProblem problem = read(reply, ApiProblem.class).orElseThrow(() -> notWefts(reply));
        throw problem.code() == null ? notWefts(reply) : new Refusal(problem.code(), problem.detail());
    }

    /** The parser's complaint is left out, since it may quote a secret. */
    private static <T> Optional<T> read(HttpResponse<byte[]> reply, Class<T> type) throws IOException {
        if (reply.statusCode() == HttpStatus.NO_CONTENT.value()) {
            return Optional.empty();
        }
        try {
            return Optional.ofNullable(Json.MAPPER.readValue(reply.body(), type));
        } catch (JacksonException misfit) {
            throw notWefts(reply);
        }
    }

    private static IOException notWefts(HttpResponse<?> reply) {
        return new IOException("the reply, with HTTP status " + reply.statusCode() + ", is not Weft's");
    }
}
