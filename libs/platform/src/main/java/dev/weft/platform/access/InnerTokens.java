package dev.weft.platform.access;

import dev.weft.platform.metrics.MetricsPage;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;

/**
 * The tokens for the ports behind the gateway. Every service imports this, and none starts without the token's file.
 */
public final class InnerTokens {
    private final FileToken services;
    private final FileToken hosts;
    private final Optional<FileToken> metrics;

    InnerTokens(
            @Value("${weft.inner-token-file:}") String innerFile,
            @Value("${weft.metrics-token-file:}") String metricsFile) {
        services = FileToken.readFrom("weft.inner-token-file", innerFile);
        hosts = services.derive("hosts");
        metrics = metricsFile.isBlank()
                ? Optional.empty()
                : Optional.of(FileToken.readFrom("weft.metrics-token-file", metricsFile));
    }

    /** Grants access to admission, forecast and the allocator. They trust its holder to say which user is calling. */
    public FileToken services() {
        return services;
    }

    /**
     * Grants access only to executors' ports. It is a separate token because it is sent to the address that a host last
     * reported, where someone else may be listening by now.
     */
    public FileToken hosts() {
        return hosts;
    }

    /** Whether the request asks for the metrics and carries the metrics token, which grants nothing else. */
    public boolean isScrape(HttpServletRequest request) {
        return request.getRequestURI().equals(MetricsPage.PATH)
                && metrics.filter(token -> token.isIn(request.getHeader(HttpHeaders.AUTHORIZATION)))
                        .isPresent();
    }
}
