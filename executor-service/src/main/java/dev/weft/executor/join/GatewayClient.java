package dev.weft.executor.join;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.access.GatewayTrustManager;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.json.Json;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.InnerClient;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.converter.ResourceHttpMessageConverter;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import org.springframework.web.util.DefaultUriBuilderFactory;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Makes {@link HostApi} clients, which fail with a {@link Refusal} or with the connection's own {@link IOException}. */
public final class GatewayClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** How long a reply may stay silent. It is longer than the gateway holds a poll, so only a dead connection reaches it. */
    private static final Duration REPLY_TIMEOUT = HostProtocol.POLL.plusSeconds(10);

    private GatewayClient() {}

    /** The stack answered with one of its error codes. */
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

    /** Trusts the key that the token pins, if it has a pin. */
    public static HostApi connect(URI url, String token) {
        return connect(
                url, "Bearer " + token, Map.of(), HttpClient.newBuilder().sslContext(GatewayTrustManager.of(token)));
    }

    /** For admission, which serves the routes for secrets and bundles on its inner port. */
    static HostApi connectInner(URI url, FileToken token, Map<String, String> caller) {
        return connect(
                url, token.authorization(), caller, HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY));
    }

    /** Describes a failure for the user, since the JDK's client gives no message for most failures to connect. */
    public static String describe(IOException failure) {
        if (failure instanceof ConnectException) {
            return NestedExceptionUtils.getMostSpecificCause(failure) instanceof UnresolvedAddressException
                    ? "no such machine is known"
                    : "no connection could be made";
        }
        return requireNonNullElse(failure.getMessage(), failure.toString());
    }

    private static HostApi connect(
            URI url, String authorization, Map<String, String> headers, HttpClient.Builder http) {
        var uris = new DefaultUriBuilderFactory(url.toString());
        uris.setEncodingMode(DefaultUriBuilderFactory.EncodingMode.VALUES_ONLY);
        RestClient client = RestClient.builder()
                .uriBuilderFactory(uris)
                .requestFactory(requests(http.connectTimeout(CONNECT_TIMEOUT)))
                .configureMessageConverters(converters -> converters
                        .disableDefaults()
                        .addCustomConverter(new ResourceHttpMessageConverter())
                        .addCustomConverter(new JacksonJsonHttpMessageConverter(Json.MAPPER)))
                .defaultHeader(HttpHeaders.AUTHORIZATION, authorization)
                .defaultHeaders(all -> all.setAll(headers))
                .defaultStatusHandler(status -> !status.equals(HttpStatus.NO_CONTENT), (request, reply) -> check(reply))
                .build();
        var proxy = new ProxyFactory(HostApi.class, (MethodInterceptor) GatewayClient::unwrapFailure);
        proxy.setTarget(HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client))
                .build()
                .createClient(HostApi.class));
        return (HostApi) proxy.getProxy();
    }

    /** An answer is streamed with no time limit, since it lasts as long as the reader at the other end takes. */
    private static ClientHttpRequestFactory requests(HttpClient.Builder http) {
        ClientHttpRequestFactory streamed = InnerClient.requests(http, null);
        var buffered = new BufferingClientHttpRequestFactory(InnerClient.requests(http, REPLY_TIMEOUT));
        return (uri, method) ->
                (uri.getPath().contains(HostProtocol.ANSWERS) ? streamed : buffered).createRequest(uri, method);
    }

    /**
     * Rejects any reply but a success in JSON. An empty page from a proxy must not pass for "no set", after which the
     * host would launch work from an outdated one. The parser's error is left out, since it may quote a secret.
     */
    private static void check(ClientHttpResponse reply) throws IOException {

        var foreign = new IOException(
                "the reply, with HTTP status " + reply.getStatusCode().value() + ", is not Weft's");
        JsonNode body;
        try {
            body = Json.MAPPER.readTree(reply.getBody().readAllBytes());
        } catch (IOException broken) {
            // The JDK's stream says only "closed", and has the real failure as its cause.
            throw broken.getCause() instanceof IOException cause ? cause : broken;
        } catch (JacksonException notJson) {
            throw foreign;
        }
        if (!reply.getStatusCode().is2xxSuccessful()) {
            throw body.path("code").isString()
                    ? new Refusal(
                            body.path("code").asString(), body.path("detail").asString(""))
                    : foreign;
        }
        if (!body.isContainer()) {
            throw foreign;
        }
    }

    /** Turns Spring's unchecked exceptions into those that {@link HostApi} declares. */
    private static @Nullable Object unwrapFailure(MethodInvocation call) throws Throwable {
        try {
            return call.proceed();
        } catch (RestClientException failure) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw failure.getCause() instanceof IOException cause ? cause : new IOException("the reply is not Weft's");
        }
    }
}
