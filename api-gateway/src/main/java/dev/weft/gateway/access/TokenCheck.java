package dev.weft.gateway.access;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.jobs.RunAs;
import dev.weft.gateway.GatewaySettings;
import dev.weft.platform.access.FileToken;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.ProblemReplies;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Refuses every request that lacks a valid token or exceeds its rate, except those for a few open paths. */
@Component
public class TokenCheck extends OncePerRequestFilter {
    private static final String TOKEN_ATTRIBUTE = TokenCheck.class.getName() + ".token";
    private static final String VALIDITY_ATTRIBUTE = TokenCheck.class.getName() + ".validity";

    /** Spring Boot serves these routes without consulting the table of permissions. */
    private static final String ACTUATOR = "/actuator";

    private static final Pattern PROXIED = Pattern.compile("/v1/services/[^/]+/proxy(/.*)?");

    /** Matched against the path as it was sent, so that any other spelling of it needs the token. */
    private static final Pattern OPEN_PATHS = Pattern.compile(String.join(
            "|",
            "/",
            "/web/(\\w+/)?\\w[\\w-]*\\.(html|js|css|svg)",
            "/docs/?",
            "/swagger-ui\\.html",
            "/swagger-ui/\\w[\\w.-]*",
            "/v3/api-docs",
            "/v1/openapi\\.json",
            "/actuator/health"));

    private final InnerTokens inner;
    private final int requestsPerSecond;
    private final RateLimit requests;
    private final RateLimit failures;
    private final Tokens tokens;

    TokenCheck(GatewaySettings settings, Tokens tokens, InnerTokens inner) {
        this.inner = inner;
        this.requestsPerSecond = settings.requestsPerSecond();
        this.requests = new RateLimit(requestsPerSecond);
        this.failures = new RateLimit(settings.refusalsPerSecond());
        this.tokens = tokens;
    }

    /** The token that the request carried. */
    public static TokenView token(HttpServletRequest request) {
        return tokenIfAny(request)
                .orElseThrow(() -> new IllegalStateException("an open path has no user: " + request.getRequestURI()));
    }

    public static Caller caller(HttpServletRequest request) {
        TokenView token = token(request);
        return new Caller(
                token.user(),
                token.role(),
                token.uid() == null ? null : new RunAs(token.uid(), token.gids()),
                requireNonNullElse(token.defaultQueue(), Names.DEFAULT_QUEUE));
    }

    /** For a reply that takes long: tells at any later time whether the request's token is still valid. */
    public static BooleanSupplier validity(HttpServletRequest request) {
        return (BooleanSupplier) request.getAttribute(VALIDITY_ATTRIBUTE);
    }

    /** Empty on an open path. */
    public static Optional<TokenView> tokenIfAny(HttpServletRequest request) {
        return Optional.ofNullable((TokenView) request.getAttribute(TOKEN_ATTRIBUTE));
    }

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return OPEN_PATHS.matcher(request.getRequestURI()).matches();
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (inner.isScrape(request)) {
            chain.doFilter(request, response);
            return;
        }
        String text =
                FileToken.bearer(request.getHeader(HttpHeaders.AUTHORIZATION)).orElse(null);
        if (text == null) {
            refuse("send the header \"Authorization: Bearer TOKEN\"", response);
            return;
        }
        TokenView token = tokens.find(text).orElse(null);
        if (token == null) {
            fail("the token is not valid here", request, response);
        } else if (hasExpired(token)) {
            fail("the token expired at " + token.expiresAt(), request, response);
        } else if (token.role() != Role.HOST && tokens.isSuspended(token)) {
            refuse(Tokens.SUSPENDED, response);
        } else if (token.role() != Role.ADMIN && request.getServletPath().startsWith(ACTUATOR)) {
            ProblemReplies.write(
                    ApiException.forbidden(
                            "a token with the role " + token.role().wireName() + " may not call " + ACTUATOR),
                    response);
        } else if (isCounted(token, request) && !requests.admits(token.id())) {
            RateLimit.refuse(
                    Names.RATE_LIMITED, "a token may send " + requestsPerSecond + " requests a second", response);
        } else {
            request.setAttribute(TOKEN_ATTRIBUTE, token);
            BooleanSupplier validity =
                    () -> !hasExpired(token) && tokens.find(text).isPresent();
            request.setAttribute(VALIDITY_ATTRIBUTE, validity);
            chain.doFilter(request, response);
        }
    }

    private static boolean hasExpired(TokenView token) {
        return token.expiresAt() != null && !Instant.now().isBefore(token.expiresAt());
    }

    /**
     * Hosts are not rate-limited, since a delayed one would seem lost. The proxy has its own limit, on open requests.
     */
    private static boolean isCounted(TokenView token, HttpServletRequest request) {
        return token.role() != Role.HOST
                && !PROXIED.matcher(request.getRequestURI()).matches();
    }

    /**
     * Only wrong tokens are rate-limited by address. Otherwise one faulty client would shut out everyone who shares its
     * address.
     */
    private void fail(String detail, HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (failures.admits(request.getRemoteAddr())) {
            refuse(detail, response);
        } else {
            RateLimit.refuse(
                    "too_many_failures", detail + ", and this address has sent too many such tokens", response);
        }
    }

    private static void refuse(String detail, HttpServletResponse response) throws IOException {
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer realm=\"weft\"");
        ProblemReplies.write(new ApiException(HttpStatus.UNAUTHORIZED, "unauthorized", detail), response);
    }
}
