package dev.weft.platform;

import dev.weft.platform.access.ServerLogins;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** Builds a service's application the same way whether it runs alone or beside the others in {@code weft up}. */
public final class ServiceApplications {
    private ServiceApplications() {}

    /** The service reads {@code weft-NAME.yml}, and not {@code application.yml}, since all five may share a class path. */
    public static SpringApplicationBuilder application(Class<?> service, String name) {
        FatalErrors.exitUnlessReported();
        return new SpringApplicationBuilder(service)
                .main(service)
                .bannerMode(Banner.Mode.OFF)
                .initializers(context -> ServerLogins.addTo(context.getEnvironment()))
                .properties(
                        "spring.application.name=weft-" + name,
                        "management.metrics.tags.component=" + name,
                        "spring.config.name=weft-platform,weft-" + name);
    }
}
