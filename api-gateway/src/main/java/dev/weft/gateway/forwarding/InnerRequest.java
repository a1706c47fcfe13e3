package dev.weft.gateway.forwarding;

import dev.weft.contracts.api.LogProtocol;
import dev.weft.contracts.api.Names;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Bodies;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** What an inner service is sent for a caller's request. */
record InnerRequest(URI address, HttpHeaders headers, ByteArrayInputStream body) {
    /** No other header passes, so a caller can neither name a user nor leak a token. */
    private static final List<String> PASSED_HEADERS = List.of(
            HttpHeaders.CONTENT_TYPE, Names.IDEMPOTENCY_HEADER, Names.LAST_EVENT_HEADER, LogProtocol.FROM_HEADER);

    /** Anything else may be sent on as "?", which would make two idempotency keys one. */
    private static final Pattern ASCII = Pattern.compile("[\\t\\p{Print}]*");

    static InnerRequest of(HttpServletRequest request, URI service, FileToken token) throws IOException {
        URI address = address(request, service);
        byte[] body = Bodies.read(request, Bodies.MAX_KIB);
        var headers = new HttpHeaders();
        headers.setContentLength(body.length);
        headers.set(HttpHeaders.AUTHORIZATION, token.authorization());
        headers.setAll(TokenCheck.caller(request).headers());
        for (String name : PASSED_HEADERS) {
            String value = request.getHeader(name);
            if (value == null) {
                continue;
            }
            if (!ASCII.matcher(value).matches()) {
                throw ApiException.invalid(name, "must be printable ASCII");
            }
            headers.set(name, value);
        }
        return new InnerRequest(address, headers, new ByteArrayInputStream(body));
    }

    private static URI address(HttpServletRequest request, URI service) {
        String root = service.toString().replaceFirst("/$", "");
        String query = request.getQueryString() == null ? "" : "?" + request.getQueryString();
        try {
            return new URI(root + request.getRequestURI() + query);
        } catch (URISyntaxException malformed) {
            throw new ApiException(
                    HttpStatus.BAD_REQUEST, "bad_request", "the address cannot be decoded: " + malformed.getReason());
        }
    }
}
