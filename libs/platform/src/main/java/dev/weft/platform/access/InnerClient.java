package dev.weft.platform.access;

import com.github.mizosoft.methanol.Methanol;
import dev.weft.contracts.json.Json;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.concurrent.Executors;
import org.springframework.http.HttpHeaders;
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

    private InnerClient() {}

    /** A call fails when the service has been silent for {@code maxSilence}, before its reply or in the middle of it. */
    public static RestClient create(FileToken token, Duration maxSilence) {
        var threads = new CustomizableThreadFactory("weft-inner-call-");
        threads.setDaemon(true);
        var requests = new JdkClientHttpRequestFactory(Methanol.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .executor(Executors.newCachedThreadPool(threads))
                .connectTimeout(CONNECT_TIMEOUT)
                .requestTimeout(maxSilence)
                .readTimeout(maxSilence)
                .autoAcceptEncoding(false)
                .build());
        requests.enableCompression(false);
        return RestClient.builder()
                .requestFactory(requests)
                .defaultHeader(HttpHeaders.AUTHORIZATION, token.authorization())
                .configureMessageConverters(converters -> converters
                        .disableDefaults()
                        .addCustomConverter(new ByteArrayHttpMessageConverter())
                        .addCustomConverter(new JacksonJsonHttpMessageConverter(Json.MAPPER)))
                .build();
    }

    /** Implements an interface of {@code @HttpExchange} methods. */
    public static <T> T create(Class<T> routes, FileToken token, Duration maxSilence) {
        return HttpServiceProxyFactory.builderFor(RestClientAdapter.create(create(token, maxSilence)))
                .build()
                .createClient(routes);
    }
}
