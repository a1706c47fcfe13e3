package dev.weft.gateway.audit;

import dev.weft.contracts.access.AuditRecord;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.input.InputJson;
import dev.weft.gateway.GatewaySettings;
import dev.weft.gateway.access.Permissions;
import dev.weft.gateway.access.RateLimit;
import dev.weft.gateway.access.TokenCheck;
import dev.weft.platform.web.Bodies;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes down an admin action before it is taken, so that none goes unrecorded, and its outcome afterwards. It goes by
 * the table of permissions, so a new route is covered without being named here.
 */
@Component
public class Audit implements HandlerInterceptor, WebMvcConfigurer {
    private static final String ID_ATTRIBUTE = Audit.class.getName() + ".id";
    private static final String DETAIL_ATTRIBUTE = Audit.class.getName() + ".detail";
    private static final int MAX_PATH_CHARS = 512;
    private static final int MAX_DETAIL_CHARS = 4096;

    /** Reading, and everyday work that may come a thousand times a second. */
    private static final Pattern ROUTINE = Pattern.compile(
            "(GET|OPTIONS) .*|POST /v1/jobs|PUT /v1/bundles/.*|.*/(exec|tunnels)/.*/input|.*/traffic|.*/proxy/.*");

    /**
     * What a user may do as a queue's admin. Only admission knows whose job it is, so every such call is written down first,
     * and taken back if it was refused or about the user's own jobs.
     */
    private static final Pattern JOB_CHANGE =
            Pattern.compile("POST /v1/jobs/(\\{id}/)?cancel|PUT /v1/jobs/\\{id}/priority|PATCH /v1/jobs/\\{id}");

    /** The only bodies that are kept. Any other may hold a secret. */
    private static final Pattern PUBLIC_BODY = Pattern.compile(
            "PUT /v1/(queues|pools)/[^/]+|POST /v1/hosts/.*/drain|PUT /v1/jobs/.*/priority|PATCH /v1/jobs/[^/]+");

    private final AuditStore store;
    private final RateLimit rate;

    Audit(AuditStore store, GatewaySettings settings) {
        this.store = store;
        this.rate = new RateLimit(settings.refusalsPerSecond());
    }

    /** Says what an action made, where its path does not. */
    public static void note(HttpServletRequest request, String detail) {
        request.setAttribute(DETAIL_ATTRIBUTE, detail);
    }

    /** Before the permissions, so that it sees what they refuse. */
    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this).order(Ordered.HIGHEST_PRECEDENCE);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws IOException {
        TokenView token = TokenCheck.tokenIfAny(request).orElse(null);
        String route = Permissions.route(request);
        if (token == null || !(handler instanceof HandlerMethod) || !isRecorded(route, token.role())) {
            return true;
        }
        if (!isTrusted(token.role(), route) && !isProvisional(token.role(), route) && !rate.admits(token.id())) {
            // Without this limit, any token could fill the audit table.
            RateLimit.refuse("too_many_failures", "this token has tried " + route + " too often", response);
            return false;
        }
        request.setAttribute(
                ID_ATTRIBUTE,
                store.begin(new AuditRecord(
                        0,
                        Instant.now().truncatedTo(ChronoUnit.MILLIS),
                        token.user(),
                        token.role(),
                        token.id(),
                        request.getRemoteAddr(),
                        request.getMethod(),
                        cut(request.getRequestURI(), MAX_PATH_CHARS),
                        null,
                        null)));
        return true;
    }

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
        if (request.getAttribute(ID_ATTRIBUTE) instanceof Long id) {
            int status = response.getStatus();
            // After a failure of the server, nobody can say whether the change was made.
            if (isProvisional(TokenCheck.token(request).role(), Permissions.route(request))
                    && !response.containsHeader(Names.QUEUE_ADMIN_HEADER)
                    && failure == null
                    && !HttpStatusCode.valueOf(status).is5xxServerError()) {
                store.discard(id);
            } else {
                store.finish(id, status, HttpStatusCode.valueOf(status).is2xxSuccessful() ? detail(request) : null);
            }
        }
    }

    /** A whole fleet may join at once, with one token. */
    private static boolean isTrusted(Role role, String route) {
        return (role == Role.ADMIN || role == Role.JOIN)
                && Permissions.allowed(route).contains(role);
    }

    private static boolean isProvisional(Role role, String route) {
        return role == Role.USER && JOB_CHANGE.matcher(route).matches();
    }

    private static boolean isRecorded(String route, Role role) {
        if (ROUTINE.matcher(route).matches()) {
            return false;
        }
        Set<Role> allowed = Permissions.allowed(route);
        boolean forAdmins = allowed.contains(Role.ADMIN) && !allowed.contains(Role.USER);
        return role == Role.ADMIN || forAdmins || route.contains(" /v1/secrets/") || isProvisional(role, route);
    }

    private static @Nullable String detail(HttpServletRequest request) {
        if (request.getAttribute(DETAIL_ATTRIBUTE) instanceof String noted) {
            return noted;
        }
        return Bodies.alreadyRead(request)
                .filter(body -> body.length > 0
                        && PUBLIC_BODY.matcher(Permissions.route(request)).matches())
                .map(body -> cut(withoutWebhook(InputJson.parse(body)).toString(), MAX_DETAIL_CHARS))
                .or(() -> Optional.ofNullable(request.getQueryString()).map(query -> cut(query, MAX_DETAIL_CHARS)))
                .orElse(null);
    }

    /** A webhook's URL often holds a credential. */
    private static JsonNode withoutWebhook(JsonNode body) {
        return body instanceof ObjectNode fields && fields.hasNonNull("webhook")
                ? fields.put("webhook", "(hidden)")
                : body;
    }

    private static String cut(String text, int maxChars) {
        return text.length() <= maxChars ? text : text.substring(0, maxChars) + "...";
    }
}
