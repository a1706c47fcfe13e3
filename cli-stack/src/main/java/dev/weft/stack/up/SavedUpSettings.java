package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.client.local.PrivateFiles;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.TypeConversionException;

/** The options of a data folder's last {@code weft up} that the next one must reuse or agree with. */
final class SavedUpSettings {
    private static final String HOSTS = "hosts";
    private static final String EMBEDDED = "embedded";

    private final Path file;
    private final Properties settings = new Properties();

    /**
     * Refuses a switch between an embedded and an external server, because the stored Kafka offsets and the executor's
     * epoch are valid only for the Kafka and the database that the folder began with.
     */
    SavedUpSettings(UpRequest request) throws IOException {
        file = request.folder().settingsFile();
        if (Files.exists(file)) {
            settings.load(new StringReader(Files.readString(file)));
        }
        refuseServerChange("kafka", request.kafka());
        refuseServerChange("postgres", request.postgres());
        if (request.hosts() != null) {
            settings.setProperty(HOSTS, request.hosts().toString());
        }
    }

    /** The latest {@code --hosts}, this start's included. */
    Optional<HostShape> hosts() {
        try {
            return Optional.ofNullable(settings.getProperty(HOSTS)).map(new HostShape.Converter()::convert);
        } catch (TypeConversionException edited) {
            throw CommandException.badInput("in " + file + ", " + edited.getMessage());
        }
    }

    void save() throws IOException {
        var text = new StringWriter();
        settings.store(text, "How this folder was last started");
        PrivateFiles.write(file, text.toString());
    }

    private void refuseServerChange(String option, @Nullable String external) {
        String now = external == null ? EMBEDDED : "own";
        Object before = settings.setProperty(option, now);
        if (before != null && !before.equals(now)) {
            throw CommandException.badInput("%s was first started %s --%s: do the same now, or choose another --data"
                    .formatted(file.getParent(), before.equals(EMBEDDED) ? "without" : "with", option));
        }
    }
}
