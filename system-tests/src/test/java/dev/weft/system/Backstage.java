package dev.weft.system;

import static dev.weft.system.Caller.patiently;

import dev.weft.client.local.StackDataFolder;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The servers behind a running {@code weft up}. Its locks last until it is closed. */
final class Backstage implements AutoCloseable {
    final JdbcTemplate jdbc;
    final Bus bus;
    private final SingleConnectionDataSource connection;

    Backstage(LocalStack stack) throws IOException {
        var settings = new Properties();
        settings.load(new StringReader(
                Files.readString(new StackDataFolder(stack.folder().resolve("data")).serversFile())));
        var servers = new Servers(
                settings.getProperty("weft.kafka"),
                Files.readString(Path.of(settings.getProperty("weft.kafka-config-file"))),
                settings.getProperty("weft.database.url"),
                settings.getProperty("weft.database.user"),
                settings.getProperty("weft.database.password"),
                List.of());
        connection = new SingleConnectionDataSource(servers.url(), servers.user(), servers.password(), true);
        jdbc = new JdbcTemplate(connection);
        bus = new Bus(servers);
    }

    /** Submits two jobs that stay on their way to the allocator: the first on Kafka, and the second in the outbox. */
    List<String> strand(Supplier<String> submit) {
        jdbc.execute("begin");
        jdbc.execute("select from allocator.partition_epoch for update");
        String onKafka = submit.get();
        patiently()
                .until(() ->
                        jdbc.queryForList("select id from admission.outbox").isEmpty());
        jdbc.execute("select pg_advisory_lock('admission.outbox'::regclass::oid::bigint)");
        return List.of(onKafka, submit.get());
    }

    @Override
    public void close() {
        connection.destroy();
    }
}
