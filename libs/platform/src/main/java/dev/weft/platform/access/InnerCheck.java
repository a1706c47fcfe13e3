package dev.weft.platform.access;

import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.ProblemReplies;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Requires the internal token on a port behind the gateway. Only the health check is open to all, and the metrics to
 * their own token.
 */
public final class InnerCheck extends OncePerRequestFilter {
    private static final String HEALTH = "/actuator/health";

    private final InnerTokens tokens;
    private final FileToken wanted;

    public InnerCheck(InnerTokens tokens, FileToken wanted) {
        this.tokens = tokens;
        this.wanted = wanted;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (wanted.isIn(request.getHeader(HttpHeaders.AUTHORIZATION))
                || request.getRequestURI().equals(HEALTH)
                || tokens.isScrape(request)) {
            chain.doFilter(request, response);
        } else {
            ProblemReplies.write(
                    new ApiException(
                            HttpStatus.UNAUTHORIZED,
                            "unauthorized",
                            "this port is for Weft's own services, which must all have the same weft.inner-token-file"),
                    response);
        }
    }
}
