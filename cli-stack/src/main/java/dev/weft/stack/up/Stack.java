package dev.weft.stack.up;

import dev.weft.admission.AdmissionApplication;
import dev.weft.allocator.AllocatorApplication;
import dev.weft.client.console.HostShape;
import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import dev.weft.executor.sandbox.PrivatePaths;
import dev.weft.forecast.ForecastApplication;
import dev.weft.gateway.GatewayApplication;
import dev.weft.stack.backup.RestoreSuspension;
import dev.weft.stack.servers.EmbeddedKafka;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Kafka, PostgreSQL and the five services, configured to reach each other. All start in parallel. The gateway stops
 * first, then the other services, then the servers.
 */
final class Stack implements AutoCloseable {
    private final ComponentGroup gatewayGroup = new ComponentGroup();
    private final ComponentGroup services = new ComponentGroup();
    private final ComponentGroup servers = new ComponentGroup();
    private final List<ReservedPort> ports = new ArrayList<>();

    private final UpRequest request;
    private final StackDataFolder folder;
    private final GatewayPorts gatewayPorts;
    private final StackMonitor monitor;
    private final ReservedPort admissionPort;
    private final ReservedPort allocatorPort;
    private final ReservedPort forecastPort;
    private final DriverManagerDataSource dataSource = new DriverManagerDataSource();

    Stack(UpRequest request, GatewayPorts gatewayPorts, StackMonitor monitor) throws IOException {
        this.request = request;
        this.folder = request.folder();
        this.gatewayPorts = gatewayPorts;
        this.monitor = monitor;
        this.admissionPort = reservePort();
        this.allocatorPort = reservePort();
        this.forecastPort = reservePort();
    }

    private static URI url(ReservedPort port) {
        return URI.create("http://" + port.address());
    }

    URI admissionUrl() {
        return url(admissionPort);
    }

    /** Completes when every part has started, and fails as soon as one does. */
    CompletableFuture<Void> start(LocalHosts hosts, Map<String, Object> executor) throws IOException {
        PrivateFiles.createSecret(folder.secretsKeyFile());
        PrivateFiles.createSecret(folder.metricsTokenFile());
        PrivateFiles.createSecret(folder.innerTokenFile());
        Map<String, Object> shared = startServers();
        writeServersFile(shared);
        var launcher = new ServiceLauncher(folder.scratch(), shared, servers.started());
        var admission = Map.<String, Object>of(
                "weft.admission.allocator-url",
                url(allocatorPort).toString(),
                "weft.admission.forecast-url",
                url(forecastPort).toString(),
                "weft.admission.secrets-key-file",
                folder.secretsKeyFile().toString());
        start(services, launcher, "admission", AdmissionApplication::application, admissionPort, admission);
        start(services, launcher, "allocator", AllocatorApplication::application, allocatorPort, Map.of());
        start(services, launcher, "forecast", ForecastApplication::application, forecastPort, Map.of());
        var hiddenFromJobs =
                new PrivatePaths(Stream.of(folder.path(), request.tls().key, request.kafkaConfig(), outputFile())
                        .filter(Objects::nonNull)
                        .toList());
        hiddenFromJobs.publish(folder.secretsKeyFile(), System.getenv());
        if (hosts.shape() != null) {
            Supplier<SpringApplicationBuilder> service =
                    () -> ServiceLauncher.executor(request.executor(), hiddenFromJobs);
            start(services, launcher, "executor", service, reservePort(), executor(hosts, executor));
        }
        start(gatewayGroup, launcher, "gateway", GatewayApplication::application, gatewayPorts.plain(), gateway());
        return ComponentGroup.allOrFirstFailure(List.of(servers.started(), services.started(), gatewayGroup.started()))
                .thenRun(() -> launcher.exposeHealthAndMetricsAtGateway(monitor.health()));
    }

    /** Call this only once the stack is ready. */
    boolean awaitsRestoreConfirmation() throws IOException {
        try {
            return RestoreSuspension.isInForce(new JdbcTemplate(dataSource));
        } catch (DataAccessException failure) {
            throw new IOException("its database does not answer", failure);
        }
    }

    @Override
    public void close() throws IOException {
        monitor.close();
        gatewayGroup.close();
        services.close();
        servers.close();
        PrivateFiles.delete(folder.serversFile());
        for (ReservedPort port : ports) {
            port.close();
        }
    }

    /** Starts the embedded servers or checks the external ones, and returns the settings that all services share. */
    private Map<String, Object> startServers() throws IOException {
        Map<String, Object> kafka =
                request.kafka() == null ? null : ExternalServers.kafka(request.kafka(), request.kafkaConfig());
        DatabaseLogin database =
                request.postgres() == null ? startPostgres() : ExternalServers.postgres(request.postgres());
        dataSource.setUrl(database.url());
        dataSource.setUsername(database.user());
        dataSource.setPassword(database.password());
        var settings = new HashMap<String, Object>(Map.ofEntries(
                Map.entry("weft.inner-token-file", folder.innerTokenFile().toString()),
                Map.entry("weft.metrics-token-file", folder.metricsTokenFile().toString()),
                Map.entry("weft.database.url", database.url()),
                Map.entry("weft.database.user", database.user()),
                Map.entry("weft.database.password", database.password()),
                Map.entry("weft.instance", "up"),
                Map.entry("server.address", ReservedPort.LOOPBACK)));
        settings.putAll(kafka == null ? startKafka() : kafka);
        return settings;
    }

    private Map<String, Object> startKafka() throws IOException {
        var kafka = new EmbeddedKafka(folder.kafka());
        servers.start("kafka", () -> {
            var starting = new AtomicBoolean(true);
            kafka.surviveFatalErrors(() -> {
                if (starting.get()) {
                    monitor.failedToStart(kafka);
                }
            });
            kafka.start();
            starting.set(false);
            monitor.restartOnFailure(kafka);
            return kafka;
        });
        return Map.of(
                "weft.kafka",
                kafka.address(),
                "weft.kafka-config-file",
                kafka.clientFile().toString());
    }

    private DatabaseLogin startPostgres() throws IOException {
        var postgres = new EmbeddedPostgres(folder.postgres(), folder.logs());
        servers.start("postgres", () -> {
            postgres.start();
            monitor.restartOnFailure(postgres);
            return postgres;
        });
        return new DatabaseLogin(postgres.url(), postgres.user(), postgres.password());
    }

    private Map<String, Object> executor(LocalHosts hosts, Map<String, Object> chosen) throws IOException {
        var settings = new HashMap<>(chosen);
        HostShape pretend = hosts.pretend() ? hosts.shape() : null;
        settings.putIfAbsent("weft.executor.address", LocalNetwork.advertised(request.address()));
        settings.put("weft.executor.admission-url", url(admissionPort).toString());
        settings.put("weft.executor.data", folder.executor().toString());
        if (pretend != null) {
            settings.put("weft.executor.pretend-hosts", pretend.hosts());
            settings.put("weft.executor.pretend-gpus", pretend.gpusPerHost());
        }
        return settings;
    }

    private Map<String, Object> gateway() throws IOException {
        var settings = new HashMap<>(gatewayPorts.settings());
        settings.putAll(Map.of(
                "weft.gateway.hosts-may-join",
                request.listen() != null,
                "weft.gateway.admin-token-file",
                folder.tokenFile().toString(),
                "weft.gateway.admission-url",
                url(admissionPort).toString(),
                "weft.gateway.forecast-url",
                url(forecastPort).toString(),
                "weft.gateway.allocator-url",
                url(allocatorPort).toString()));
        return settings;
    }

    private static void start(
            ComponentGroup tier,
            ServiceLauncher launcher,
            String name,
            Supplier<SpringApplicationBuilder> service,
            ReservedPort port,
            Map<String, Object> serviceSettings) {
        var settings = new HashMap<>(serviceSettings);
        settings.put("server.port", port.number());
        tier.start(name, () -> launcher.start(name, service.get(), settings));
    }

    /**
     * The file that standard output goes to, or null. It must be hidden from jobs, because the output has the sign-in
     * link.
     */
    private static @Nullable Path outputFile() {
        try {
            Path output = Path.of("/proc/self/fd/1").toRealPath();
            return Files.isRegularFile(output) ? output : null;
        } catch (IOException aPipe) {
            return null;
        }
    }

    private void writeServersFile(Map<String, Object> shared) throws IOException {
        var settings = new Properties();
        shared.forEach((name, value) -> settings.setProperty(name, value.toString()));
        var text = new StringWriter();
        settings.store(text, null);
        PrivateFiles.createFolder(folder.scratch());
        PrivateFiles.write(folder.serversFile(), text.toString());
    }

    private ReservedPort reservePort() throws IOException {
        ReservedPort port = ReservedPort.any();
        ports.add(port);
        return port;
    }
}
