package dev.weft.gateway.description;

import dev.weft.contracts.json.Json;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.MediaType;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.config.annotation.ResourceHandlerRegistry;
import org.springframework.web.servlet.config.annotation.ViewControllerRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.webjars.WebJarVersionLocator;

/** Serves the OpenAPI document, and Swagger UI as its page. */
@RestController
class DescriptionRoutes implements WebMvcConfigurer {
    /** Built at the first request, so that it adds nothing to the gateway's start. */
    private final Supplier<String> document = SingletonSupplier.of(() -> Json.write(ApiDocument.whole()));

    @GetMapping(
            path = {"/v1/openapi.json", "/v3/api-docs"},
            produces = MediaType.APPLICATION_JSON_VALUE)
    String document() {
        return document.get();
    }

    @Override
    public void addViewControllers(ViewControllerRegistry routes) {
        for (String path : List.of("/docs", "/docs/", "/swagger-ui.html")) {
            routes.addRedirectViewController(path, "/swagger-ui/index.html");
        }
    }

    @Override
    public void addResourceHandlers(ResourceHandlerRegistry files) {
        String jarFolder = new WebJarVersionLocator().fullPath("swagger-ui", "");
        files.addResourceHandler("/swagger-ui/**")
                .addResourceLocations("classpath:/swagger-ui/", "classpath:/" + jarFolder);
    }
}
