package dev.weft.gateway.forwarding;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.HangUpDetector;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.core5.concurrent.Cancellable;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.server.mvc.common.MvcUtils;
import org.springframework.cloud.gateway.server.mvc.config.GatewayMvcProperties;
import org.springframework.cloud.gateway.server.mvc.filter.BodyFilterFunctions;
import org.springframework.cloud.gateway.server.mvc.handler.ClientHttpRequestFactoryProxyExchange;
import org.springframework.cloud.gateway.server.mvc.handler.ProxyExchange;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.servlet.function.ServerRequest;
import org.springframework.web.servlet.function.ServerResponse;

/**
 * One exchange with an inner service, which Spring Cloud Gateway carries out. This adds what a followed log needs: each piece
 * is flushed as it comes, and the exchange is cut off when its caller hangs up or its token stops being valid.
 */
final class ForwardedCall implements AutoCloseable {
    private static final GatewayMvcProperties STREAMING = streaming();
    private static final long WATCH_INTERVAL_SECONDS = 1;
    private static final List<String> RETURNED_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE,
            HttpHeaders.CONTENT_LENGTH,
            HttpHeaders.LOCATION,
            HttpHeaders.CACHE_CONTROL,
            HttpHeaders.RETRY_AFTER,
            Names.QUEUE_ADMIN_HEADER);

    private final Upstream upstream;
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final Duration maxSilence;
    private final ProxyExchange exchange;
    private final HangUpDetector caller;
    private volatile Cancellable inner = () -> false;
    private volatile boolean callerLeft;
    private @Nullable Future<?> watching;

    /** With a {@code maxSilence} of zero it waits for as long as the caller does. */
    ForwardedCall(
            HttpClient http,
            Upstream upstream,
            HttpServletRequest request,
            HttpServletResponse response,
            Duration maxSilence) {
        this.upstream = upstream;
        this.request = request;
        this.response = response;
        this.maxSilence = maxSilence;
        caller = new HangUpDetector(request);
        var requests = new HttpComponentsClientHttpRequestFactory(http) {
            @Override
            protected void postProcessHttpRequest(ClassicHttpRequest made) {
                inner = (Cancellable) made;
            }
        };
        requests.setReadTimeout(maxSilence);
        exchange = new ClientHttpRequestFactoryProxyExchange(requests, STREAMING);
    }

    /** After a failure, Spring Cloud Gateway cuts off a reply of these types, and reads any other to its end. */
    private static GatewayMvcProperties streaming() {
        var properties = new GatewayMvcProperties();
        properties.setStreamingMediaTypes(List.of(
                MediaType.TEXT_EVENT_STREAM, MediaType.TEXT_PLAIN, MediaType.valueOf(LogProtocol.CONTENT_TYPE)));
        return properties;
    }

    void run(InnerRequest sent) throws IOException {
        ServerRequest incoming = ServerRequest.create(request, List.of());
        MvcUtils.putAttribute(incoming, MvcUtils.CACHED_REQUEST_BODY_ATTR, sent.body());
        try {
            ServerResponse reply = exchange.exchange(
                    exchange.request(BodyFilterFunctions.adaptCachedBody().apply(incoming))
                            .uri(sent.address())
                            .headers(sent.headers())
                            .responseConsumer(ForwardedCall::passHeaders)
                            .build());
            if (reply.statusCode().isSameCodeAs(HttpStatus.UNAUTHORIZED)) {
                // The caller's own token is good, and must not be blamed.
                throw upstream.unavailable("has another weft.inner-token-file than the gateway");
            }
            InputStream body =
                    requireNonNull(MvcUtils.getAttribute(incoming, MvcUtils.CLIENT_RESPONSE_INPUT_STREAM_ATTR));
            MvcUtils.putAttribute(incoming, MvcUtils.CLIENT_RESPONSE_INPUT_STREAM_ATTR, new ReplyBody(body));
            var unused = reply.writeTo(request, response, List::of);
        } catch (ClientAbortException | AsyncRequestNotUsableException hungUp) {
            throw hungUp;
        } catch (IOException | UncheckedIOException | ServletException failure) {
            throw explain(failure);
        }
    }

    private static void passHeaders(ProxyExchange.Response from, ServerResponse to) {
        for (String name : RETURNED_HEADERS) {
            from.getHeaders().getOrEmpty(name).forEach(value -> to.headers().add(name, value));
        }
        // A job's log must stay text in a browser, whatever it holds.
        to.headers().set("X-Content-Type-Options", "nosniff");
    }

    private ApiException explain(Exception failure) throws ClientAbortException {
        if (callerLeft) {
            throw new ClientAbortException(failure);
        } else if (isTokenGone()) {
            return new ApiException(HttpStatus.UNAUTHORIZED, "unauthorized", "the token was revoked or has expired");
        }
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        boolean silent = cause instanceof SocketTimeoutException && !(cause instanceof ConnectTimeoutException);
        return upstream.unavailable(silent ? "did not answer in " + maxSilence.toSeconds() + " s" : "does not answer");
    }

    /** Only a read is broken off. A change that has been made is still answered. */
    private boolean isTokenGone() {
        return request.getMethod().equals("GET")
                && !TokenCheck.validity(request).getAsBoolean();
    }

    /** The request's own thread waits for the inner service, so another has to notice that nobody awaits the reply. */
    synchronized void watchCallerWith(ScheduledExecutorService watchdog) throws IOException {
        caller.start();
        watching = watchdog.scheduleWithFixedDelay(
                this::checkCaller, WATCH_INTERVAL_SECONDS, WATCH_INTERVAL_SECONDS, TimeUnit.SECONDS);
    }

    /** Synchronized with {@link #close}, after which Tomcat reuses the request for another caller. */
    private synchronized void checkCaller() {
        if (watching == null || watching.isCancelled()) {
            return;
        }
        try {
            callerLeft = caller.callerHasLeft();
        } catch (IOException | IllegalStateException broken) {
            callerLeft = true;
        }
        if (callerLeft || isTokenGone()) {
            inner.cancel();
        }
    }

    /** Cancelling an exchange that has ended does nothing. */
    @Override
    public synchronized void close() {
        if (watching != null) {
            watching.cancel(false);
        }
        inner.cancel();
        caller.close();
    }

    private final class ReplyBody extends FilterInputStream {
        ReplyBody(InputStream body) {
            super(body);
        }

        /** Before it waits, the caller gets what has been written so far, which at first is the reply's head. */
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            if (in.available() == 0) {
                response.flushBuffer();
            }
            int count = in.read(bytes, offset, length);
            if (isTokenGone()) {
                throw new IOException("the token is no longer valid");
            }
            return count;
        }

        /** Closing the body itself would read it to its end, which a followed log does not have. */
        @Override
        public void close() {
            inner.cancel();
        }
    }
}
