package dev.weft.stack.up;

import static java.util.Objects.requireNonNull;

import dev.weft.client.local.PrivateFiles;
import dev.weft.executor.ExecutorApplication;
import dev.weft.executor.sandbox.PrivatePaths;
import dev.weft.platform.metrics.MetricsPage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.application.AvailabilityStateHealthIndicator;
import org.springframework.boot.health.contributor.CompositeHealthContributor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.registry.HealthContributorRegistry;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.servlet.ConfigurableServletWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

/**
 * Starts a service as one of several Spring contexts in this JVM. The service ignores the user's environment variables
 * and any configuration files in the current folder.
 */
final class ServiceLauncher {
    private static final String GATEWAY = "gateway";

    /** Meters of the whole JVM, which only the gateway reports. */
    private static final List<String> JVM_METERS = List.of("jvm", "process", "system", "logback", "disk");

    private final Map<String, ConfigurableApplicationContext> running = new ConcurrentHashMap<>();
    private final Path scratch;
    private final Map<String, Object> shared;
    private final CompletableFuture<?> servers;

    /**
     * To save time, a service loads its classes while {@code servers} are starting, and creates its beans once they are
     * up.
     */
    ServiceLauncher(Path scratch, Map<String, Object> shared, CompletableFuture<?> servers) {
        this.scratch = scratch;
        this.shared = shared;
        this.servers = servers;
        // That thread only competes for the cores with the services, which already start in parallel.
        System.setProperty("spring.backgroundpreinitializer.ignore", "true");
    }

    /** The executor service, set to refuse unknown {@code --set} keys and to hide {@code hidden} from jobs. */
    static SpringApplicationBuilder executor(ExecutorOptions options, PrivatePaths hidden) {
        return ExecutorApplication.application().initializers((GenericApplicationContext context) -> {
            options.refuseUnknown(context);
            context.registerBean(PrivatePaths.class, () -> hidden);
        });
    }

    ConfigurableApplicationContext start(
            String name, SpringApplicationBuilder service, Map<String, Object> serviceSettings) throws IOException {
        Path noFiles = PrivateFiles.createFolder(scratch.resolve(name).resolve("empty"));
        var settings = new HashMap<>(shared);
        settings.putAll(serviceSettings);
        settings.put("spring.config.location", "classpath:/");
        settings.put("server.tomcat.basedir", scratch.resolve(name).toString());
        JVM_METERS.forEach(prefix -> settings.put("management.metrics.enable." + prefix, name.equals(GATEWAY)));
        ConfigurableApplicationContext started = service.environment(environment(settings))
                .registerShutdownHook(false)
                .initializers((GenericApplicationContext context) -> {
                    StackLogging.applyLevels(context.getEnvironment());
                    context.registerBean(DocumentRoot.class, () -> new DocumentRoot(noFiles));
                    context.registerBean("awaitServers", BeanFactoryPostProcessor.class, () -> beans -> servers.join());
                })
                .run();
        running.put(name, started);
        return started;
    }

    /** Shows every started service's metrics and health at the gateway, since their own ports change at each start. */
    void exposeHealthAndMetricsAtGateway(Map<String, HealthIndicator> stackHealth) {
        ConfigurableApplicationContext gateway = requireNonNull(running.remove(GATEWAY));
        HealthContributorRegistry health = gateway.getBean(HealthContributorRegistry.class);
        stackHealth.forEach(health::registerContributor);
        running.forEach((name, service) -> {
            gateway.getBean(MetricsPage.class).include(service.getBean(MetricsPage.class));
            Map<String, HealthIndicator> parts = new HashMap<>(service.getBeansOfType(HealthIndicator.class));
            // Spring's availability indicators say only that the service has started.
            parts.values().removeIf(AvailabilityStateHealthIndicator.class::isInstance);
            health.registerContributor(name, CompositeHealthContributor.fromMap(parts));
        });
    }

    /**
     * Drops the environment variables. System properties stay, so WEFT_JAVA_OPTS can set what {@code settings} does
     * not.
     */
    private static StandardEnvironment environment(Map<String, Object> settings) {
        var environment = new StandardEnvironment();
        environment.getPropertySources().remove(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
        environment.getPropertySources().addFirst(new MapPropertySource("weft up", settings));
        return environment;
    }

    /** By default Spring Boot would serve the files in ./public or ./static, so this points it at an empty folder. */
    private record DocumentRoot(Path folder)
            implements WebServerFactoryCustomizer<ConfigurableServletWebServerFactory> {
        @Override
        public void customize(ConfigurableServletWebServerFactory server) {
            server.setDocumentRoot(folder.toFile());
        }
    }
}
