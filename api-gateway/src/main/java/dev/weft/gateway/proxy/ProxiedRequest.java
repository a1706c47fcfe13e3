package dev.weft.gateway.proxy;

import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.HangUpDetector;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.impl.DefaultConnectionReuseStrategy;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** One request and its reply, each passed on piece by piece as it arrives. */
final class ProxiedRequest {
    private static final int BUFFER_BYTES = 8192;

    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final HeaderRewriter rewriting;
    private final byte[] buffer = new byte[BUFFER_BYTES];

    ProxiedRequest(HttpServletRequest request, HttpServletResponse response) {
        this.request = request;
        this.response = response;
        rewriting = new HeaderRewriter(request);
    }

    /** Returns whether the connection can take another request. */
    boolean forward(Endpoint replica, ReplicaConnection connection) throws ClientAbortException {
        try (var watch = new HangUpDetector(request)) {
            ClassicHttpRequest head = withBody(rewriting.headFor(replica), connection);
            boolean sent = send(head, connection);
            ClassicHttpResponse reply = connection.receive(
                    request.getMethod(), watch, sent ? ChronoUnit.FOREVER.getDuration() : Duration.ZERO);
            boolean reusable = DefaultConnectionReuseStrategy.INSTANCE.keepAlive(head, reply, HttpCoreContext.create());
            rewriting.passHead(reply, replica, response);
            if (reply.getEntity() == null || reply.getEntity().getContentLength() < 0) {
                response.flushBuffer();
            }
            if (reply.getEntity() != null) {
                pass(reply.getEntity().getContent(), response.getOutputStream());
            }
            return sent && reusable;
        } catch (ClientAbortException callerLeft) {
            throw callerLeft;
        } catch (IOException | HttpException broken) {
            throw new ApiException(
                    HttpStatus.BAD_GATEWAY,
                    "replica_failed",
                    "the replica " + replica.replica() + " took the request and gave no whole reply");
        }
    }

    /** A replica may refuse a request before it has read the body. Its reply then says why. */
    private static boolean send(ClassicHttpRequest head, ReplicaConnection connection)
            throws IOException, HttpException {
        try {
            connection.send(head);
            return true;
        } catch (ClientAbortException callerLeft) {
            throw callerLeft;
        } catch (IOException stoppedReading) {
            return false;
        }
    }

    private ClassicHttpRequest withBody(ClassicHttpRequest head, ReplicaConnection connection) {
        long length = request.getContentLengthLong();
        if (length >= 0) {
            head.addHeader(HttpHeaders.CONTENT_LENGTH, length);
        } else if (request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null) {
            head.addHeader(HttpHeaders.TRANSFER_ENCODING, "chunked");
        } else {
            return head;
        }
        head.setEntity(new EntityTemplate(length, null, null, out -> upload(out, connection)));
        return head;
    }

    private void upload(OutputStream toReplica, ReplicaConnection connection) throws IOException {
        for (int count = fromCaller(connection); count >= 0; count = fromCaller(connection)) {
            toReplica.write(buffer, 0, count);
            toReplica.flush();
        }
    }

    private int fromCaller(ReplicaConnection connection) throws ClientAbortException {
        try {
            return request.getInputStream().read(buffer);
        } catch (IOException broken) {
            // At once, or a last chunk would follow, and mark half a body as whole.
            connection.close();
            throw new ClientAbortException(broken);
        }
    }

    private void pass(InputStream from, OutputStream to) throws IOException {
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
            to.write(buffer, 0, count);
            to.flush();
        }
    }
}
