package dev.weft.platform.access;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.time.Duration;
import org.springframework.http.HttpHeaders;

/**
 * Calls other services' internal ports with their token. It follows no redirect and uses no proxy, so the token goes
 * nowhere else.
 */
public final class InnerClient {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .connectTimeout(Duration.ofSeconds(3))
            .build();

    private final FileToken token;

    public InnerClient(FileToken token) {
        this.token = token;
    }

    public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> body) throws IOException, InterruptedException {
        return HTTP.send(signed(request), Silences.limited(request, body));
    }

    private HttpRequest signed(HttpRequest request) {
        return HttpRequest.newBuilder(request, (name, value) -> true)
                .setHeader(HttpHeaders.AUTHORIZATION, token.authorization())
                .build();
    }
}
