package dev.weft.admission.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Posts a message to a receiver, within a bounded time and memory whatever that does. It uses Apache's client because the
 * JDK's reuses the connections that an HTTP/1.0 receiver is closing, and so fails at random.
 */
final class WebhookSender implements AutoCloseable {
    /** A reply's body is read only so that its connection can be used again. One that is longer or slower is cut off. */
    private static final int MAX_BODY_BYTES = 16 * 1024;

    private static final Duration BODY_TIMEOUT = Duration.ofMillis(100);

    private static final Http1Config HEAD_LIMITS = Http1Config.custom()
            .setMaxLineLength(16 * 1024)
            .setMaxHeaderCount(200)
            .build();

    private final Duration timeout;
    private final CloseableHttpClient http;
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, new CustomizableThreadFactory("admission-webhook-timer-"));

    /**
     * @param status 0 if there was no reply
     * @param error null for a success. Every user can read it, so it quotes neither the URL nor the receiver
     */
    record Reply(int status, @Nullable String error, Duration retryAfter) {
        static Reply none(String error) {
            return new Reply(0, error, Duration.ZERO);
        }

        boolean saysTooLarge() {
            return status == HttpStatus.SC_REQUEST_TOO_LONG;
        }
    }

    /** @param timeout from the start of a request to the end of its reply's headers */
    WebhookSender(Duration timeout) {
        this.timeout = timeout;
        timer.setRemoveOnCancelPolicy(true);
        http = HttpClients.custom()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        // Each queue uses one connection, and must not wait for another's, even to the same host.
                        .setMaxConnTotal(Integer.MAX_VALUE)
                        .setMaxConnPerRoute(Integer.MAX_VALUE)
                        .setConnectionFactory(ManagedHttpClientConnectionFactory.builder()
                                .http1Config(HEAD_LIMITS)
                                .build())
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(Timeout.of(timeout))
                                .setSocketTimeout(Timeout.of(timeout))
                                .setValidateAfterInactivity(TimeValue.ofMilliseconds(500))
                                .build())
                        .build())
                .setDefaultRequestConfig(
                        RequestConfig.custom().setAuthenticationEnabled(false).build())
                .evictIdleConnections(TimeValue.ofSeconds(30))
                .disableRedirectHandling()
                .disableAutomaticRetries()
                .disableCookieManagement()
                .disableContentCompression()
                .setUserAgent("Weft")
                .build();
    }

    Reply send(URI url, List<String> secrets, WebhookMessage message) {
        HttpPost post = request(url);
        message.headers(secrets, Instant.now()).forEach(post::setHeader);
        post.setEntity(new ByteArrayEntity(message.payload().getBytes(UTF_8), ContentType.APPLICATION_JSON));
        // The socket's own timeout would never end a reply that trickles.
        Future<?> deadline = cutOff(post, timeout);
        try {
            ClassicHttpResponse response = http.executeOpen(null, post, null);
            drain(post, response.getEntity());
            return reply(response);
        } catch (IOException | RuntimeException failure) {
            return Reply.none(
                    post.isCancelled() || failure instanceof InterruptedIOException
                            ? "the receiver did not answer in " + timeout.toSeconds() + " s"
                            : describe(failure));
        } finally {
            deadline.cancel(false);
            // This closes the connection, unless the body was read to its end. Closing the reply would read on.
            post.cancel();
        }
    }

    /** A user and a password in the URL are sent as curl sends them. */
    private static HttpPost request(URI url) {
        if (url.getRawUserInfo() == null) {
            return new HttpPost(url);
        }
        var post = new HttpPost(URI.create(url.toString().replaceFirst("//[^@]*@", "//")));
        String login = url.getUserInfo().contains(":") ? url.getUserInfo() : url.getUserInfo() + ":";
        post.setHeader(HttpHeaders.AUTHORIZATION, "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
        return post;
    }

    private Future<?> cutOff(HttpPost post, Duration after) {
        return timer.schedule(post::cancel, after.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void drain(HttpPost post, @Nullable HttpEntity body) {
        if (body != null) {
            Future<?> deadline = cutOff(post, BODY_TIMEOUT);
            try {
                var unused = body.getContent().readNBytes(MAX_BODY_BYTES);
            } catch (IOException brokenOff) {
                // The status has said all that counts.
            } finally {
                deadline.cancel(false);
            }
        }
    }

    private static Reply reply(ClassicHttpResponse response) {
        int status = response.getCode();
        String error = switch (status / 100) {
            case 2 -> null;
            case 3 -> "the receiver answered " + status + ", and redirects are not followed";
            default -> "the receiver answered " + status;
        };
        Header asked = response.getFirstHeader(HttpHeaders.RETRY_AFTER);
        boolean inSeconds = asked != null && asked.getValue().matches("\\d{1,9}");
        return new Reply(
                status, error, inSeconds ? Duration.ofSeconds(Long.parseLong(asked.getValue())) : Duration.ZERO);
    }

    /** An exception's own message may name the host. */
    private static String describe(Exception failure) {
        if (failure instanceof UnknownHostException) {
            return "the receiver's host name was not found";
        } else if (failure instanceof ConnectException) {
            return "no connection to the receiver could be made";
        } else if (failure instanceof SSLException) {
            return "TLS failed: the receiver does not speak it, or its certificate is not trusted or is for another name";
        }
        return "the connection broke, or the reply was not valid HTTP";
    }

    /** Breaks off the requests that are under way. */
    @Override
    public void close() {
        http.close(CloseMode.IMMEDIATE);
        timer.shutdownNow();
    }
}
