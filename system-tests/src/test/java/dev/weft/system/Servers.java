package dev.weft.system;

import dev.weft.stack.servers.EmbeddedKafka;
import dev.weft.stack.servers.EmbeddedPostgres;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** A real Kafka and a real PostgreSQL: in containers where an engine and the images exist, and embedded otherwise. */
record Servers(String kafka, String kafkaLogin, String url, String user, String password, List<AutoCloseable> parts)
        implements AutoCloseable {
    private static final String KAFKA_IMAGE = "apache/kafka:4.1.1";
    private static final String POSTGRES_IMAGE = "postgres:18";

    static Servers start(Path folder) throws Exception {
        Optional<Servers> containers = inContainers();
        if (containers.isPresent()) {
            return containers.get();
        }
        var kafka = new EmbeddedKafka(folder.resolve("kafka"));
        var postgres = new EmbeddedPostgres(folder.resolve("postgres"));
        kafka.start();
        postgres.start();
        return new Servers(
                kafka.address(),
                Files.readString(kafka.clientFile()),
                postgres.url(),
                postgres.user(),
                postgres.password(),
                List.of(kafka, postgres));
    }

    /** Nothing is pulled: the images count only if the engine has them already. */
    static Optional<Servers> inContainers() {
        if (!DockerClientFactory.instance().isDockerAvailable()
                || !Stream.of(KAFKA_IMAGE, POSTGRES_IMAGE).allMatch(Servers::hasImage)) {
            return Optional.empty();
        }
        var kafka = new KafkaContainer(KAFKA_IMAGE);
        var postgres = new PostgreSQLContainer(POSTGRES_IMAGE);
        kafka.start();
        postgres.start();
        return Optional.of(new Servers(
                kafka.getBootstrapServers(),
                "",
                postgres.getJdbcUrl(),
                postgres.getUsername(),
                postgres.getPassword(),
                List.of(kafka, postgres)));
    }

    /** The settings of a client that Kafka lets in. */
    Map<String, Object> kafkaClient() {
        var login = new Properties();
        try {
            login.load(new StringReader(kafkaLogin));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", kafka, "auto.offset.reset", "earliest"));
        login.forEach((name, value) -> settings.put((String) name, value));
        return settings;
    }

    private static boolean hasImage(String image) {
        return !DockerClientFactory.instance()
                .client()
                .listImagesCmd()
                .withReferenceFilter(image)
                .exec()
                .isEmpty();
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable part : parts) {
            part.close();
        }
    }
}
