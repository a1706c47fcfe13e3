package dev.weft.gateway.routes;

import dev.weft.gateway.forwarding.Forwarder;
import dev.weft.gateway.forwarding.Upstream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import org.springframework.http.HttpHeaders;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Forwards the usage report. It turns {@code Accept: text/csv} into {@code format}, since inner services are not sent that header. */
@RestController
class UsageRoute {
    private static final MediaType CSV = new MediaType("text", "csv");

    private final Forwarder forwarder;

    UsageRoute(Forwarder forwarder) {
        this.forwarder = forwarder;
    }

    @GetMapping("/v1/usage")
    void getUsage(HttpServletRequest request, HttpServletResponse response) throws IOException {
        forwarder.forward(Upstream.ADMISSION, negotiated(request), response);
    }

    /** A {@code format} in the query wins. */
    private static HttpServletRequest negotiated(HttpServletRequest request) {
        if (request.getParameter("format") != null || !prefersCsv(request)) {
            return request;
        }
        String query = request.getQueryString();
        return new HttpServletRequestWrapper(request) {
            @Override
            public String getQueryString() {
                return (query == null ? "" : query + "&") + "format=csv";
            }
        };
    }

    /** Of two types that are wanted as much, the first counts. */
    private static boolean prefersCsv(HttpServletRequest request) {
        try {
            return MediaType.parseMediaTypes(Collections.list(request.getHeaders(HttpHeaders.ACCEPT))).stream()
                    .filter(type -> type.equalsTypeAndSubtype(CSV) || type.includes(MediaType.APPLICATION_JSON))
                    .filter(type -> type.getQualityValue() > 0)
                    .max(Comparator.comparingDouble(MediaType::getQualityValue).thenComparing(MediaType::isConcrete))
                    .filter(CSV::equalsTypeAndSubtype)
                    .isPresent();
        } catch (InvalidMediaTypeException unreadable) {
            return false;
        }
    }
}
