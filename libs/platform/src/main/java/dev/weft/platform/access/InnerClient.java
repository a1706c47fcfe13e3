package dev.weft.platform.access;

import com.github.mizosoft.methanol.Methanol;
import dev.weft.contracts.json.Json;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.converter.ByteArrayHttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Makes clients for inner ports. They follow no redirect and use no proxy, so the token goes nowhere else. */
public final class InnerClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);

    private static final Executor THREADS = daemonThreads();

    private InnerClient() {}

    /** A call fails when the service has been silent for {@code maxSilence}, before its reply or in the middle of it. */
    public static RestClient create(FileToken token, Duration maxSilence) {
        return RestClient.builder()
                .requestFactory(requests(
                        HttpClient.newBuilder()
                                .proxy(HttpClient.Builder.NO_PROXY)
                                .connectTimeout(CONNECT_TIMEOUT),
                        maxSilence))
                .defaultHeader(HttpHeaders.AUTHORIZATION, token.authorization())
                .configureMessageConverters(converters -> converters
                        .disableDefaults()
                        .addCustomConverter(new ByteArrayHttpMessageConverter())
                        .addCustomConverter(new JacksonJsonHttpMessageConverter(Json.MAPPER)))
                .build();
    }

    /** Limits each silence, where Spring's own read timeout would limit the whole reply, and fail a large one on a slow link. */
    public static ClientHttpRequestFactory requests(HttpClient.Builder http, @Nullable Duration maxSilence) {
        // Without an executor, Spring starts a thread for each request's body.
        Methanol.WithClientBuilder client = Methanol.newBuilder(http.version(HttpClient.Version.HTTP_1_1)
                        .executor(THREADS)
                        .build())
                .autoAcceptEncoding(false);
        if (maxSilence != null) {
            client.requestTimeout(maxSilence).readTimeout(maxSilence);
        }
        var requests = new JdkClientHttpRequestFactory(client.build());
        requests.enableCompression(false);
        return requests;
    }

    private static Executor daemonThreads() {
        var threads = new CustomizableThreadFactory("weft-http-");
        threads.setDaemon(true);
        return Executors.newCachedThreadPool(threads);
    }

    /** Implements an interface of {@code @HttpExchange} methods. */
    public static <T> T create(Class<T> routes, FileToken token, Duration maxSilence) {
        return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(create(token, maxSilence)))
                .build()
                .createClient(routes);
    }
}
