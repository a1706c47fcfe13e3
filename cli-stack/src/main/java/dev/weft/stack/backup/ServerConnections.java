package dev.weft.stack.backup;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import dev.weft.client.local.StackDataFolder;
import dev.weft.platform.access.ServerLogins;
import dev.weft.stack.servers.EmbeddedKafka;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Connections to a stack's Kafka and PostgreSQL. If the stack is not running, this starts its embedded servers and
 * stops them again when closed.
 */
final class ServerConnections implements AutoCloseable {
    private final Map<String, Object> kafka = new HashMap<>();
    private final DriverManagerDataSource database = new DriverManagerDataSource();
    private @Nullable EmbeddedKafka broker;
    private @Nullable EmbeddedPostgres postgres;

    private ServerConnections() {
        // The servers and their clients would log to the terminal.
        ((LoggerContext) LoggerFactory.getILoggerFactory())
                .getLogger(Logger.ROOT_LOGGER_NAME)
                .setLevel(Level.OFF);
    }

    static ServerConnections ofRunning(StackDataFolder folder) throws IOException {
        var settings = new Properties();
        settings.load(new StringReader(Files.readString(folder.serversFile())));
        var servers = new ServerConnections();
        servers.useKafka(
                settings.getProperty("weft.kafka"),
                Optional.ofNullable(settings.getProperty("weft.kafka-config-file"))
                        .map(Path::of));
        servers.useDatabase(
                settings.getProperty("weft.database.url"),
                settings.getProperty("weft.database.user"),
                settings.getProperty("weft.database.password"));
        return servers;
    }

    /** The caller must hold the folder's lock. */
    static ServerConnections start(StackDataFolder folder) throws IOException, InterruptedException {
        var servers = new ServerConnections();
        try {
            var postgres = new EmbeddedPostgres(folder.postgres(), folder.logs());
            servers.postgres = postgres;
            postgres.start();
            servers.useDatabase(postgres.url(), postgres.user(), postgres.password());
            var broker = new EmbeddedKafka(folder.kafka());
            servers.broker = broker;
            broker.start();
            servers.useKafka(broker.address(), Optional.of(broker.clientFile()));
            return servers;
        } catch (IOException | InterruptedException | RuntimeException failure) {
            servers.close();
            throw failure;
        }
    }

    /** The settings for a Kafka client. */
    Map<String, Object> kafka() {
        return new HashMap<>(kafka);
    }

    DataSource database() {
        return database;
    }

    @Override
    public void close() throws IOException {
        try {
            if (broker != null) {
                broker.close();
            }
        } finally {
            if (postgres != null) {
                postgres.close();
            }
        }
    }

    private void useKafka(String address, Optional<Path> config) throws IOException {
        if (config.isPresent()) {
            ServerLogins.readKafkaConfig(config.get()).forEach((name, value) -> kafka.put(name.toString(), value));
        }
        kafka.put("bootstrap.servers", address);
    }

    private void useDatabase(String url, String user, String password) {
        database.setUrl(url);
        database.setUsername(user);
        database.setPassword(password);
    }
}
