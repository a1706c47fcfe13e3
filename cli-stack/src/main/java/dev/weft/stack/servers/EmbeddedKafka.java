package dev.weft.stack.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.weft.client.local.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import kafka.server.BrokerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.Feature;
import org.apache.kafka.server.common.MetadataVersion;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import scala.Option;

/** One Kafka broker with its own controller, in this JVM. Its address is known before it starts, and differs each time. */
public final class EmbeddedKafka implements EmbeddedServer, AutoCloseable {
    private static final int NODE = 1;
    private static final Duration BROKER_SHUTDOWN_LIMIT = Duration.ofSeconds(3);
    private static final String CONTROLLER = "CONTROLLER";

    private static final String LOGIN =
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"weft\" password=\"%s\"";

    private final Path folder;
    private final String password;
    private final ReservedPort brokerPort;
    private final ReservedPort controllerPort;
    private @Nullable KafkaRaftServer server;
    private volatile boolean failed;

    public EmbeddedKafka(Path folder) throws IOException {
        this.folder = PrivateFiles.createFolder(folder).toAbsolutePath();
        this.password = PrivateFiles.secret(folder.resolve("password"));
        PrivateFiles.write(
                clientFile(),
                "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=" + LOGIN.formatted(password)
                        + ";\n");
        this.brokerPort = ReservedPort.any();
        this.controllerPort = ReservedPort.any();
    }

    /** As {@code bootstrap.servers} takes it. */
    public String address() {
        return brokerPort.address();
    }

    /** A file of the login settings that a client needs, in the form that Kafka's own tools take. */
    public Path clientFile() {
        return folder.resolve("client.properties");
    }

    /** Returns once the broker takes requests. */
    public synchronized void start() throws IOException {
        if (!Files.exists(data())) {
            format();
        }
        server = new KafkaRaftServer(new KafkaConfig(settings(), false), Time.SYSTEM);
        server.startup();
    }

    /**
     * By default Kafka silently halts the JVM when it cannot write. After this call it ends only the thread that met
     * the error, and this broker counts as failed. The change applies to the whole JVM, which must run no other broker.
     */
    public void surviveFatalErrors(Runnable listener) {
        Exit.Procedure fail = (status, message) -> {
            failed = true;
            listener.run();
            throw new IllegalStateException("Kafka met a fatal error" + (message == null ? "" : ": " + message));
        };
        Exit.setHaltProcedure(fail);
        Exit.setExitProcedure(fail);
    }

    @Override
    public String name() {
        return "Kafka";
    }

    @Override
    public boolean hasFailed() {
        return failed;
    }

    @Override
    public synchronized void restart() throws IOException {
        stop();
        failed = false;
        start();
    }

    @Override
    public synchronized void close() throws IOException {
        try (brokerPort;
                controllerPort) {
            stop();
        }
    }

    private void stop() throws IOException {
        KafkaRaftServer running = server;
        server = null;
        if (running != null) {
            if (failed) {
                stopBrokerOf(running);
            }
            running.shutdown();
            running.awaitShutdown();
        }
        if (failed) {
            // A write may have been cut off, so the next start must check the logs' ends.
            Files.deleteIfExists(data().resolve(".kafka_cleanshutdown"));
        }
    }

    /**
     * Shuts the broker down with a short timeout. KafkaRaftServer would wait five minutes for a failed controller to
     * approve the shutdown, and has no API to shorten that.
     */
    private static void stopBrokerOf(KafkaRaftServer server) {
        var broker = (Option<?>) requireNonNull(new DirectFieldAccessor(server).getPropertyValue("broker"));
        ((BrokerServer) broker.get()).shutdown(BROKER_SHUTDOWN_LIMIT);
    }

    private Path data() {
        return folder.resolve("data");
    }

    /** Formats a draft and then renames it, so that an interrupted first start leaves nothing half formatted. */
    private void format() throws IOException {
        Path draft = folder.resolve(PrivateFiles.DRAFT_PREFIX + "data");
        PrivateFiles.delete(draft);
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(NODE)
                    .setClusterId(Uuid.randomUuid().toString())
                    .setControllerListenerName(CONTROLLER)
                    .setSupportedFeatures(Feature.PRODUCTION_FEATURES)
                    .setReleaseVersion(MetadataVersion.latestProduction())
                    .setDirectories(List.of(draft.toString()))
                    .setMetadataLogDirectory(draft.toString())
                    .run();
        } catch (Exception failure) {
            throw new IOException("Kafka could not format " + folder, failure);
        }
        PrivateFiles.publish(draft, data());
    }

    private Properties settings() throws IOException {
        var settings = new Properties();
        try (InputStream fixed = requireNonNull(EmbeddedKafka.class.getResourceAsStream("kafka.properties"))) {
            settings.load(fixed);
        }
        settings.setProperty("node.id", Integer.toString(NODE));
        settings.setProperty("log.dirs", data().toString());
        settings.setProperty("controller.listener.names", CONTROLLER);
        settings.setProperty("controller.quorum.voters", NODE + "@" + controllerPort.address());
        settings.setProperty(
                "listeners", "BROKER://%s,%s://%s".formatted(address(), CONTROLLER, controllerPort.address()));
        for (String listener : List.of("broker", "controller")) {
            settings.setProperty(
                    "listener.name." + listener + ".plain.sasl.jaas.config",
                    LOGIN.formatted(password) + " user_weft=\"" + password + "\";");
        }
        return settings;
    }
}
