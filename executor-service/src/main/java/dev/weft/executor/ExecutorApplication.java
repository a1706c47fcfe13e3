package dev.weft.executor;

import dev.weft.platform.ServiceApplications;
import dev.weft.platform.access.InnerCheck;
import dev.weft.platform.access.InnerTokens;
import dev.weft.platform.web.WebSetup;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Starts the executor service. */
@SpringBootApplication(proxyBeanMethods = false)
@Import({WebSetup.class, InnerTokens.class})
public class ExecutorApplication {
    public static SpringApplicationBuilder application() {
        return ServiceApplications.application(ExecutorApplication.class, "executor");
    }

    public static void main(String[] args) {
        application().run(args);
    }

    @Bean
    InnerCheck innerCheck(InnerTokens tokens) {
        return new InnerCheck(tokens, tokens.hosts());
    }
}
