package dev.weft.gateway.proxy;

import dev.weft.contracts.access.PublicKeyPin;
import dev.weft.contracts.api.Addresses;
import dev.weft.contracts.bus.ServiceEndpoints.Endpoint;
import dev.weft.platform.web.ApiException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/**
 * Filters and rewrites the path and headers of a proxied request, and the headers of its reply. A replica is not
 * trusted.
 */
final class HeaderRewriter {
    /** The route's own four segments, and then the replica's path. */
    private static final Pattern ADDRESS = Pattern.compile("((?:/[^/]*){4})(.*)");

    /** A segment of two dots, however a server might decode it. */
    private static final Pattern PARENT_SEGMENT = Pattern.compile("(?i)(/|%2f|%5c)(\\.|%2e){2}($|/|;|%2f|%5c)");

    private static final Set<String> HOP_BY_HOP = Set.of(
            "connection",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "proxy-connection",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade");

    private static final Set<String> NOT_FOR_REPLICAS =
            Set.of("authorization", "cookie", "host", "expect", "content-length");

    /** These would act on the gateway's whole origin, which the web page and every other service share. */
    private static final Set<String> NOT_FOR_CALLERS =
            Set.of("set-cookie", "clear-site-data", "strict-transport-security", "alt-svc", "service-worker-allowed");

    private final HttpServletRequest request;
    private final String prefix;
    private final String target;

    HeaderRewriter(HttpServletRequest request) {
        this.request = request;
        Matcher address = ADDRESS.matcher(request.getRequestURI());
        if (!address.matches() || PARENT_SEGMENT.matcher(address.group(2)).find()) {
            throw new ApiException(HttpStatus.BAD_REQUEST, "bad_request", "a proxied path must have no .. segment");
        }
        prefix = address.group(1);
        String query = request.getQueryString();
        target = (address.group(2).isEmpty() ? "/" : address.group(2)) + (query == null ? "" : "?" + query);
    }

    ClassicHttpRequest headFor(Endpoint replica) {
        var head = new BasicClassicHttpRequest(request.getMethod(), null, null, target);
        head.addHeader(HttpHeaders.HOST, authority(replica));
        // Some clients repeat their key in a header of their own, such as x-api-key.
        String credentials = request.getHeader(HttpHeaders.AUTHORIZATION);
        String token = PublicKeyPin.strip(credentials.substring(credentials.lastIndexOf(' ') + 1));
        List<String> hopByHop = listed(Collections.list(request.getHeaders(HttpHeaders.CONNECTION)).stream());
        for (String name : Collections.list(request.getHeaderNames())) {
            if (passes(name, NOT_FOR_REPLICAS, hopByHop)) {
                Collections.list(request.getHeaders(name)).stream()
                        .filter(value -> !value.contains(token))
                        .forEach(value -> head.addHeader(name, value));
            }
        }
        return head;
    }

    void passHead(ClassicHttpResponse reply, Endpoint replica, HttpServletResponse response) {
        response.setStatus(reply.getCode());
        List<String> hopByHop =
                listed(Stream.of(reply.getHeaders(HttpHeaders.CONNECTION)).map(Header::getValue));
        if (reply.containsHeader(HttpHeaders.TRANSFER_ENCODING)) {
            reply.removeHeaders(HttpHeaders.CONTENT_LENGTH);
        }
        for (Header header : reply.getHeaders()) {
            if (header.getName().equalsIgnoreCase(HttpHeaders.LOCATION)) {
                response.addHeader(header.getName(), throughProxy(header.getValue(), replica));
            } else if (passes(header.getName(), NOT_FOR_CALLERS, hopByHop)) {
                response.addHeader(header.getName(), header.getValue());
            }
        }
        // A replica's page must not run as the gateway's own, where it could read a signed-in user's token.
        response.addHeader("Content-Security-Policy", "sandbox");
        response.setHeader("X-Content-Type-Options", "nosniff");
    }

    /** A redirect within the replica stays within the proxy. */
    private String throughProxy(String location, Endpoint replica) {
        String root = "http://" + authority(replica) + "/";
        if (location.startsWith(root)) {
            return prefix + "/" + location.substring(root.length());
        }
        return location.startsWith("/") && !location.startsWith("//") ? prefix + location : location;
    }

    private static boolean passes(String header, Set<String> barred, List<String> hopByHop) {
        String name = header.toLowerCase(Locale.ROOT);
        return !HOP_BY_HOP.contains(name)
                && !barred.contains(name)
                && !hopByHop.contains(name)
                && !name.startsWith("x-weft-");
    }

    /** The headers that a Connection header names. */
    private static List<String> listed(Stream<String> values) {
        return values.flatMap(value -> Stream.of(value.split(",", -1)))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static String authority(Endpoint replica) {
        return Addresses.authority(replica.address(), replica.port());
    }
}
