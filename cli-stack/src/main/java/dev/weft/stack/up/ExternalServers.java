package dev.weft.stack.up;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.console.CommandException;
import dev.weft.platform.access.ServerLogins;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks the servers of {@code --kafka} and {@code --postgres} before the services start, so that a mistake gives one
 * clear error instead of five timeouts.
 */
final class ExternalServers {
    private static final Duration CONNECT_LIMIT = Duration.ofSeconds(5);
    private static final Pattern HOST_PORT = Pattern.compile("(?:[A-Z_]+://)?([^/\\s]+):(\\d{1,5})");

    private ExternalServers() {}

    /** Returns the settings with which a service connects to that Kafka. */
    static Map<String, Object> kafka(String addresses, @Nullable Path config) {
        var settings = new HashMap<String, Object>(Map.of("weft.kafka", addresses));
        if (config != null) {
            try {
                ServerLogins.readKafkaConfig(config);
            } catch (IOException unreadable) {
                throw CommandException.badInput(
                        "--kafka-config must be a file of Kafka's client properties: " + unreadable);
            }
            settings.put("weft.kafka-config-file", config.toAbsolutePath().toString());
        }
        if (List.of(addresses.split(",", -1)).stream().noneMatch(ExternalServers::acceptsConnections)) {
            throw CommandException.failed("nothing answers at --kafka " + addresses);
        }
        return settings;
    }

    /**
     * A user and password in the URL override those from the environment. No message repeats the URL, which may hold
     * the password.
     */
    static DatabaseLogin postgres(String url) {
        var database = new DatabaseLogin(
                url,
                requireNonNullElse(System.getenv("WEFT_DATABASE_USER"), "weft"),
                requireNonNullElse(System.getenv("WEFT_DATABASE_PASSWORD"), ""));
        var login = new Properties();
        login.setProperty("user", database.user());
        login.setProperty("password", database.password());
        login.setProperty("loginTimeout", Long.toString(CONNECT_LIMIT.toSeconds()));
        try {
            DriverManager.getDriver(url);
        } catch (SQLException malformed) {
            throw CommandException.badInput("--postgres must be a URL such as jdbc:postgresql://HOST:5432/DATABASE");
        }
        try {
            DriverManager.getConnection(url, login).close();
            return database;
        } catch (SQLException refused) {
            throw CommandException.failed("cannot use the database of --postgres: " + refused.getMessage());
        }
    }

    private static boolean acceptsConnections(String address) {
        Matcher parts = HOST_PORT.matcher(address.strip());
        if (!parts.matches()) {
            throw CommandException.badInput("--kafka must be HOST:PORT, not '" + address + "'");
        }
        try (var socket = new Socket()) {
            var server = new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
            socket.connect(server, (int) CONNECT_LIMIT.toMillis());
            return true;
        } catch (IOException | IllegalArgumentException unreachable) {
            return false;
        }
    }
}
