package dev.weft.platform.access;

import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * The files with which a service logs in to Kafka and PostgreSQL, so that no password is in its arguments or variables.
 *
 * @param kafkaConfigFile the properties of a Kafka client, as Kafka's own tools take them
 */
@ConfigurationProperties("weft")
public record ServerLogins(
        @Nullable String kafkaConfigFile, @Nullable String databasePasswordFile) {
    /** Turns the files that the settings name into the settings that Spring Boot's clients read. */
    public static void addTo(ConfigurableEnvironment environment) {
        ServerLogins files = Binder.get(environment).bindOrCreate("weft", ServerLogins.class);
        Map<String, Object> settings = new HashMap<>();
        if (files.kafkaConfigFile() != null) {
            try {
                readKafkaConfig(Path.of(files.kafkaConfigFile()))
                        .forEach((name, value) -> settings.put("spring.kafka.properties[" + name + "]", value));
            } catch (IOException unreadable) {
                throw unusable("weft.kafka-config-file", files.kafkaConfigFile(), unreadable);
            }
        }
        if (files.databasePasswordFile() != null) {
            try {
                settings.put(
                        "weft.database.password",
                        text(Path.of(files.databasePasswordFile())).strip());
            } catch (IOException unreadable) {
                throw unusable("weft.database-password-file", files.databasePasswordFile(), unreadable);
            }
        }
        environment.getPropertySources().addFirst(new MapPropertySource("server logins", settings));
    }

    public static Properties readKafkaConfig(Path file) throws IOException {
        var properties = new Properties();
        try {
            properties.load(new StringReader(text(file)));
        } catch (IllegalArgumentException badEscape) {
            throw new IOException(badEscape.getMessage(), badEscape);
        }
        return properties;
    }

    private static String text(Path file) throws IOException {
        try {
            return FileToken.decode(Files.readAllBytes(file));
        } catch (CharacterCodingException malformed) {
            throw new IOException("it must be saved as UTF-8", malformed);
        }
    }

    private static RuntimeException unusable(String setting, String file, IOException why) {
        return new InvalidConfigurationPropertyValueException(setting, file, "The file cannot be read: " + why);
    }
}
