package dev.weft.gateway.relay;

import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.CallerWatch;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.impl.DefaultConnectionReuseStrategy;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;

/** One call to an inner service, whose reply is passed on piece by piece as it arrives. */
record InnerCall(Source source, HttpServletRequest request, HttpServletResponse response, Duration maxSilence) {
    private static final int BUFFER_BYTES = 8192;
    private static final List<String> RETURNED_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE,
            HttpHeaders.CONTENT_LENGTH,
            HttpHeaders.LOCATION,
            HttpHeaders.CACHE_CONTROL,
            HttpHeaders.RETRY_AFTER);

    void make(ClassicHttpRequest inner, Connections connections) throws IOException {
        Connection connection;
        try {
            connection = connections.to(source.url().getHost(), source.port());
        } catch (IOException unreachable) {
            throw source.unavailable("does not answer");
        }
        boolean reusable = false;
        try (var watch = new CallerWatch(request)) {
            connection.send(inner);
            ClassicHttpResponse reply = connection.receive(inner.getMethod(), watch, maxSilence, this::checkToken);
            pass(reply);
            reusable = DefaultConnectionReuseStrategy.INSTANCE.keepAlive(inner, reply, HttpCoreContext.create());
        } catch (ClientAbortException | AsyncRequestNotUsableException callerLeft) {
            throw callerLeft;
        } catch (SocketTimeoutException silent) {
            throw source.unavailable("did not answer in " + maxSilence.toSeconds() + " s");
        } catch (IOException | HttpException broken) {
            throw source.unavailable("does not answer");
        } finally {
            connections.release(connection, reusable);
        }
    }

    private void pass(ClassicHttpResponse reply) throws IOException {
        if (reply.getCode() == HttpStatus.UNAUTHORIZED.value()) {
            // The caller's own token is good, and must not be blamed.
            throw source.unavailable("has another weft.inner-token-file than the gateway");
        }
        response.setStatus(reply.getCode());
        for (String name : RETURNED_HEADERS) {
            Header header = reply.getFirstHeader(name);
            if (header != null) {
                response.setHeader(name, header.getValue());
            }
        }
        // A job's log must stay text in a browser, whatever it holds.
        response.setHeader("X-Content-Type-Options", "nosniff");
        HttpEntity body = reply.getEntity();
        if (body != null) {
            pass(body.getContent());
        }
    }

    /** The first flush sends the head alone, since a followed log may be long in coming. */
    private void pass(InputStream body) throws IOException {
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int count = 0; count >= 0; count = body.read(buffer)) {
            checkToken();
            response.getOutputStream().write(buffer, 0, count);
            response.flushBuffer();
        }
    }

    /** Breaks off a read, such as a followed log. A change that has been made is still answered. */
    private void checkToken() {
        if (request.getMethod().equals("GET") && !TokenCheck.validity(request).getAsBoolean()) {
            throw new ApiException(HttpStatus.UNAUTHORIZED, "unauthorized", "the token was revoked or has expired");
        }
    }
}
