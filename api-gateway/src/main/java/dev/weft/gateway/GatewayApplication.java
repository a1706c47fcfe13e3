package dev.weft.gateway;

import dev.weft.platform.ServiceApplications;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.WebSetup;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Import;

/** Starts the gateway service. */
@SpringBootApplication(proxyBeanMethods = false)
@Import({WebSetup.class, InnerTokens.class})
@EnableConfigurationProperties(GatewaySettings.class)
public class GatewayApplication {
    public static SpringApplicationBuilder application() {
        return ServiceApplications.application(GatewayApplication.class, "gateway");
    }

    public static void main(String[] args) {
        application().run(args);
    }
}
