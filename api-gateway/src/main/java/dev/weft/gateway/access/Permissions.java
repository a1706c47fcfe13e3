package dev.weft.gateway.access;

import static dev.weft.contracts.access.Role.ADMIN;
import static dev.weft.contracts.access.Role.HOST;
import static dev.weft.contracts.access.Role.JOIN;
import static dev.weft.contracts.access.Role.USER;
import static dev.weft.contracts.access.Role.VIEWER;

import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.access.Role;
import dev.weft.contracts.access.TokenView;
import dev.weft.platform.metrics.MetricsPage;
import dev.weft.platform.web.ApiException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Who may call each route. Nobody may call one that is missing here, not even an admin. Whose job or secret it is, the
 * service that stores it checks.
 */
@Component
public class Permissions implements HandlerInterceptor, WebMvcConfigurer {
    private static final Map<String, Set<Role>> TABLE = Map.ofEntries(
            allow("POST /v1/jobs", ADMIN, USER),
            allow("GET /v1/jobs", ADMIN, USER, VIEWER),
            allow("GET /v1/jobs/*", ADMIN, USER, VIEWER),
            allow("GET /v1/jobs/*/logs", ADMIN, USER, VIEWER),
            allow("GET /v1/jobs/*/files", ADMIN, USER, VIEWER),
            allow("GET /v1/jobs/*/files/content", ADMIN, USER, VIEWER),
            allow("GET /v1/bundles", ADMIN, USER),
            allow("DELETE /v1/bundles/*", ADMIN, USER),
            allow("PUT /v1/bundles/*", ADMIN, USER),
            allow("PUT /v1/bundles/*/content", ADMIN, USER),
            allow("POST /v1/jobs/*/cancel", ADMIN, USER),
            allow("POST /v1/jobs/cancel", ADMIN, USER),
            allow("PATCH /v1/jobs/*", ADMIN, USER),
            allow("PUT /v1/jobs/*/priority", ADMIN, USER),
            allow("GET /v1/arrays", ADMIN, USER, VIEWER),
            allow("GET /v1/events", ADMIN, USER, VIEWER),
            allow("POST /v1/jobs/*/exec", ADMIN, USER),
            allow("POST /v1/jobs/*/exec/*/input", ADMIN, USER),
            allow("GET /v1/jobs/*/exec/*/output", ADMIN, USER),
            allow("DELETE /v1/jobs/*/exec/*", ADMIN, USER),
            allow("POST /v1/jobs/*/tunnels", ADMIN, USER),
            allow("POST /v1/jobs/*/tunnels/*/input", ADMIN, USER),
            allow("GET /v1/jobs/*/tunnels/*/output", ADMIN, USER),
            allow("DELETE /v1/jobs/*/tunnels/*", ADMIN, USER),
            allow("GET /v1/forecasts", ADMIN, USER, VIEWER),
            allow("PUT /v1/services/*", ADMIN, USER),
            allow("GET /v1/services", ADMIN, USER, VIEWER),
            allow("GET /v1/services/*", ADMIN, USER, VIEWER),
            allow("GET /v1/services/*/logs", ADMIN, USER, VIEWER),
            allow("POST /v1/services/*/rollback", ADMIN, USER),
            allow("DELETE /v1/services/*", ADMIN, USER),
            allow("GET /v1/grid", ADMIN, USER, VIEWER),
            allow("GET /v1/hosts", ADMIN, USER, VIEWER),
            allow("GET /v1/hosts/*", ADMIN, USER, VIEWER),
            allow("POST /v1/hosts/*/drain", ADMIN),
            allow("POST /v1/hosts/*/resume", ADMIN),
            allow("DELETE /v1/hosts/*", ADMIN),
            allow("POST /v1/restore/confirm", ADMIN),
            allow("PUT /v1/queues/*", ADMIN),
            allow("GET /v1/queues", ADMIN, USER, VIEWER),
            allow("GET /v1/queues/*", ADMIN, USER, VIEWER),
            allow("DELETE /v1/queues/*", ADMIN),
            allow("GET /v1/queues/*/webhook-secret", ADMIN),
            allow("POST /v1/queues/*/webhook-secret", ADMIN),
            allow("PUT /v1/pools/*", ADMIN),
            allow("GET /v1/pools", ADMIN, USER, VIEWER),
            allow("GET /v1/pools/*", ADMIN, USER, VIEWER),
            allow("DELETE /v1/pools/*", ADMIN),
            allow("GET /v1/usage", ADMIN, USER, VIEWER),
            allow("PUT /v1/secrets/*", ADMIN, USER),
            allow("GET /v1/secrets", ADMIN, USER, VIEWER),
            allow("DELETE /v1/secrets/*", ADMIN, USER),
            allow("POST /v1/services/*/traffic", ADMIN, USER),
            allow("* /v1/services/*/proxy/**", ADMIN, USER, Role.CLIENT),
            allow("GET " + MetricsPage.PATH, ADMIN, VIEWER),
            allow("POST /v1/tokens", ADMIN),
            allow("POST /v1/tokens/sign-in", ADMIN),
            allow("GET /v1/tokens", ADMIN),
            allow("DELETE /v1/tokens/*", ADMIN),
            allow("GET /v1/audit", ADMIN),
            allow("POST " + HostProtocol.JOIN, ADMIN, JOIN),
            allow("GET " + HostProtocol.SELF, HOST),
            allow("POST " + HostProtocol.REPORTS, HOST),
            allow("GET " + HostProtocol.SET, HOST),
            allow("GET " + HostProtocol.QUERIES, HOST),
            allow("POST " + HostProtocol.ANSWERS + "/*", HOST),
            allow("GET " + HostProtocol.BUNDLES + "/*/*/*", HOST),
            allow("GET " + HostProtocol.SECRETS + "/*/*", HOST));

    private static final Pattern VARIABLE = Pattern.compile("\\{\\w+}");

    /** The roles that may call a route such as {@code GET /v1/jobs/{id}} */
    public static Set<Role> allowed(String route) {
        String key = VARIABLE.matcher(route).replaceAll("*");
        return TABLE.getOrDefault(key, TABLE.getOrDefault("*" + key.substring(key.indexOf(' ')), Set.of()));
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    /** Goes by the route that Spring chose, so that no spelling of a path can be judged as another route. */
    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        TokenView token = TokenCheck.tokenIfAny(request).orElse(null);
        if (token == null || !(handler instanceof HandlerMethod)) {
            return true;
        }
        String route = route(request);
        if (!allowed(route).contains(token.role())) {
            throw ApiException.forbidden("a token with the role " + token.role().wireName() + " may not call " + route);
        }
        return true;
    }

    /** The route that Spring chose for a request, as {@link #allowed} takes it. */
    public static String route(HttpServletRequest request) {
        String method = request.getMethod().equals("HEAD") ? "GET" : request.getMethod();
        return method + " " + request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
    }

    private static Map.Entry<String, Set<Role>> allow(String route, Role... roles) {
        return Map.entry(route, Set.of(roles));
    }
}
