package dev.weft.gateway.relay;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** Makes the request that an inner service gets from the one that a caller sent. */
final class InnerRequests {

    /** No other header passes, so a caller can neither name a user nor leak a token. */
    private static final List<String> PASSED_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE, Names.IDEMPOTENCY_HEADER, Names.LAST_EVENT_HEADER, LogProtocol.FROM_HEADER);

    /** Anything else may be sent on as "?", which would make two idempotency keys one. */
    private static final Pattern ASCII = Pattern.compile("[\\t\\p{Print}]*");

    private InnerRequests() {}

    static ClassicHttpRequest of(HttpServletRequest request, Source source, FileToken token) throws IOException {
        URI address = address(request, source);
        byte[] body = Bodies.read(request, Bodies.MAX_KIB);
        var inner = new BasicClassicHttpRequest(request.getMethod(), address);
        inner.setEntity(new ByteArrayEntity(body, null));
        inner.setHeader(HttpHeaders.HOST, address.getRawAuthority());
        inner.setHeader(HttpHeaders.CONTENT_LENGTH, body.length);
        inner.setHeader(HttpHeaders.AUTHORIZATION, token.authorization());
        TokenCheck.caller(request).headers().forEach(inner::setHeader);
        for (String name : PASSED_HEADERS) {
            String value = request.getHeader(name);
            if (value == null) {
                continue;
            }
            if (!ASCII.matcher(value).matches()) {
                throw ApiException.invalid(name, "must be printable ASCII");
            }
            inner.setHeader(name, value);
        }
        return inner;
    }

    private static URI address(HttpServletRequest request, Source source) {
        String root = source.url().toString().replaceFirst("/$", "");
        String query = request.getQueryString() == null ? "" : "?" + request.getQueryString();
        try {
            return new URI(root + request.getRequestURI() + query);
        } catch (URISyntaxException malformed) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "bad_request", "the address cannot be decoded: " + malformed.getReason());
        }
    }
}
