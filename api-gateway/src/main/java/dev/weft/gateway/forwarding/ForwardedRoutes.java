package dev.weft.gateway.forwarding;

import static java.util.Objects.requireNonNullElse;

import dev.weft.gateway.description.ApiDocument;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.stereotype.Component;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Registers every route of the OpenAPI document that an inner service answers. They are Spring MVC mappings like the
 * gateway's own, so permissions, the audit record, HEAD and status 405 work alike for all. Spring Cloud Gateway's router
 * would answer a wrong method with 404, and would spell a query anew.
 */
@Component
class ForwardedRoutes implements SmartInitializingSingleton {
    private final RequestMappingHandlerMapping mappings;
    private final Forwarder forwarder;

    ForwardedRoutes(
            @Qualifier("requestMappingHandlerMapping") RequestMappingHandlerMapping mappings, Forwarder forwarder) {
        this.mappings = mappings;
        this.forwarder = forwarder;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (ApiDocument.Route route : ApiDocument.routes()) {
            if (route.service() != null) {
                mappings.registerMapping(
                        RequestMappingInfo.paths(route.path())
                                .methods(RequestMethod.valueOf(route.method()))
                                .options(mappings.getBuilderConfiguration())
                                .build(),
                        new Handler(
                                forwarder, Upstream.valueOf(route.service().toUpperCase(Locale.ROOT)), route.stream()),
                        ClassUtils.getMethod(
                                Handler.class, "handle", HttpServletRequest.class, HttpServletResponse.class));
            }
        }
    }

    record Handler(
            Forwarder forwarder,
            Upstream upstream,
            @Nullable String stream) {
        public void handle(HttpServletRequest request, HttpServletResponse response) throws IOException {
            if (stream == null) {
                forwarder.forward(upstream, request, response);
            } else {
                boolean follows = !requireNonNullElse(request.getParameter("follow"), "false")
                        .equalsIgnoreCase("false");
                forwarder.stream(upstream, follows || stream.equals("events"), request, response);
            }
        }
    }
}
