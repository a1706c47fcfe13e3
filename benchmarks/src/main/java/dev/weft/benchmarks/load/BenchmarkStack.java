package dev.weft.benchmarks.load;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.weft.client.local.PrivateFiles;
import dev.weft.platform.access.ServerLogins;
import dev.weft.stack.servers.EmbeddedKafka;
import dev.weft.stack.servers.EmbeddedPostgres;
import dev.weft.stack.servers.ReservedPort;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The servers of {@code weft up}, which sync every write, in a temporary folder, and the JVMs that use them. */
final class BenchmarkStack implements AutoCloseable {
    private final Path folder = Files.createTempDirectory("weft-load-");
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final Map<String, ReservedPort> ports = new HashMap<>();
    private final EmbeddedKafka kafka = closeWithStack(new EmbeddedKafka(folder.resolve("kafka")));
    private final EmbeddedPostgres postgres = closeWithStack(new EmbeddedPostgres(folder.resolve("postgres")));
    private final Thread onInterrupt = new Thread(this::stopParts);
    private final String adminToken = PrivateFiles.secret(folder.resolve("admin.token"));
    private final JdbcTemplate jdbc;
    private boolean keepFiles = true;

    BenchmarkStack() throws IOException, InterruptedException {
        Runtime.getRuntime().addShutdownHook(onInterrupt);
        PrivateFiles.secret(folder.resolve("inner.token"));
        for (String service : List.of("gateway", "admission", "forecast", "allocator", "allocator-2", "bare")) {
            ports.put(service, closeWithStack(ReservedPort.any()));
        }
        kafka.start();
        postgres.start();
        jdbc = new JdbcTemplate(closeWithStack(
                new SingleConnectionDataSource(postgres.url(), postgres.user(), postgres.password(), true)));
        PrivateFiles.write(folder.resolve("database.password"), postgres.password());
    }

    /** The stack closes its parts in the reverse order of these calls. */
    synchronized <T extends AutoCloseable> T closeWithStack(T part) {
        parts.push(part);
        return part;
    }

    /** Starts the services in one JVM. A further copy of one is named as in {@code allocator-2}. */
    ServicesJvm start(String... services) throws IOException {
        Map<String, Object> settings = new HashMap<>();
        settings.put("weft.kafka", kafka.address());
        settings.put("weft.kafka-config-file", kafka.clientFile());
        settings.put("weft.database.url", postgres.url());
        settings.put("weft.database-password-file", folder.resolve("database.password"));
        settings.put("weft.inner-token-file", folder.resolve("inner.token"));
        settings.put("weft.gateway.admin-token-file", folder.resolve("admin.token"));
        // The clients keep their connections through long waits.
        settings.put("server.tomcat.keep-alive-timeout", "1h");
        // All the load comes from one user.
        settings.put("weft.gateway.requests-per-second", 1_000_000);
        settings.put("weft.gateway.admission-url", url("admission"));
        for (String caller : List.of("gateway", "admission")) {
            settings.put("weft." + caller + ".forecast-url", url("forecast"));
            settings.put("weft." + caller + ".allocator-url", url("allocator") + "," + url("allocator-2"));
        }
        List<String> arguments = new ArrayList<>();
        for (String service : services) {
            arguments.add(service + "=" + url(service).getPort());
        }
        return closeWithStack(new ServicesJvm(folder, settings, arguments));
    }

    /** Returns once all that {@code weft up} runs, but for its executor, has started in one JVM. */
    ServicesJvm startAll() throws IOException {
        return start("gateway", "admission", "forecast", "allocator").awaitStart();
    }

    URI url(String service) {
        return URI.create(
                "http://" + requireNonNull(ports.get(service), service).address());
    }

    AdminClient user(String service) {
        return closeWithStack(new AdminClient(url(service), adminToken));
    }

    /** The settings of a Kafka client that reads or writes text. */
    Properties kafkaClient() throws IOException {
        Properties settings = ServerLogins.readKafkaConfig(kafka.clientFile());
        settings.put("bootstrap.servers", kafka.address());
        settings.put("linger.ms", 0);
        settings.put("auto.offset.reset", "earliest");
        for (String part : List.of("key", "value")) {
            settings.put(part + ".serializer", StringSerializer.class);
            settings.put(part + ".deserializer", StringDeserializer.class);
        }
        return settings;
    }

    JdbcTemplate jdbc() {
        return jdbc;
    }

    long count(String query) {
        return requireNonNullElse(jdbc.queryForObject(query, Long.class), 0L);
    }

    /** The allocator stores a job in the transaction of the cycle that planned it. Its estimate must be stored too. */
    boolean hasPlanned(long jobs) {
        return count("select count(*) from allocator.job") >= jobs
                && count("select sum(next_offset) from admission.consumed where topic = 'weft.forecasts'") >= jobs;
    }

    /** Deletes the folder on closing. Otherwise it is kept, for the logs of a benchmark that failed. */
    void discardFiles() {
        keepFiles = false;
    }

    @Override
    public void close() throws IOException {
        Runtime.getRuntime().removeShutdownHook(onInterrupt);
        stopParts();
        if (keepFiles) {
            System.err.println("the services' logs are in " + folder);
        } else {
            PrivateFiles.delete(folder);
        }
    }

    private synchronized void stopParts() {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (Exception failure) {
                System.err.println("a part did not stop: " + failure);
            }
        }
    }
}
