package dev.weft.stack.up;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.BoundConfigurationProperties;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.context.support.GenericApplicationContext;
import picocli.CommandLine.Option;

/** The executor's settings that {@code weft up} and {@code weft executor} both take. */
final class ExecutorOptions {
    static final String PREFIX = "weft.executor.";
    private static final String READ_ONLY = ":ro";

    /** Settings that the commands set themselves, and that {@code --set} may therefore not change. */
    private static final List<String> RESERVED_KEYS = Stream.of("name", "pool", "data", "pretend-hosts", "pretend-gpus")
            .map(ExecutorOptions::fullName)
            .toList();

    @Option(
            names = "--allow-mount",
            paramLabel = "PATH",
            description =
                    "Let containers mount this folder and what is in it; PATH:ro for reading only. May be repeated.")
    private List<String> mounts = new ArrayList<>();

    @Option(
            names = "--checkpoints",
            paramLabel = "DIR",
            description = "Where jobs save. With several hosts, give each the same shared folder.")
    private @Nullable Path checkpoints;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "Any other executor setting, such as stop-grace=30s. May be repeated.")
    private Map<String, String> others = new LinkedHashMap<>();

    /** Checks the options, before anything is started, and returns them as the executor's settings. */
    Map<String, Object> settings() {
        Map<String, Object> settings = new HashMap<>();
        others.forEach((key, value) -> settings.put(fullName(key), value));
        if (others.keySet().stream().map(ExecutorOptions::fullName).anyMatch(RESERVED_KEYS::contains)) {
            throw CommandException.badInput(
                    "--set cannot change a host's name, pool, data or pretend GPUs: use the command's own options");
        }
        for (int i = 0; i < mounts.size(); i++) {
            String mode = mounts.get(i).endsWith(READ_ONLY) ? READ_ONLY : "";
            Path path = Path.of(mounts.get(i).substring(0, mounts.get(i).length() - mode.length()));
            if (!Files.exists(path)) {
                throw CommandException.badInput("--allow-mount: there is no " + path);
            }
            settings.put(PREFIX + "containers.mounts[" + i + "]", absolute(path) + mode);
        }
        if (checkpoints != null) {
            // It is not created: a missing one is more likely shared storage that is not mounted.
            if (!Files.isDirectory(checkpoints) || !Files.isWritable(checkpoints)) {
                throw CommandException.badInput(
                        "--checkpoints: " + checkpoints + " is not a folder that this user can write to");
            }
            settings.put(PREFIX + "checkpoints", absolute(checkpoints));
        }
        return settings;
    }

    /**
     * Spring skips a setting that nothing reads, so a misspelt one would pass in silence. This fails the start instead,
     * once the settings are bound and before any work is touched.
     */
    void refuseUnknown(GenericApplicationContext executor) {
        executor.registerBean("refuseUnknownSettings", SmartInitializingSingleton.class, () -> () -> {
            BoundConfigurationProperties bound = executor.getBean(BoundConfigurationProperties.class);
            for (String key : others.keySet()) {
                if (bound.get(ConfigurationPropertyName.adapt(fullName(key), '.')) == null) {
                    throw CommandException.badInput("--set: the executor has no setting " + Text.printable(key));
                }
            }
        });
    }

    private static String fullName(String key) {
        return key.startsWith(PREFIX) ? key : PREFIX + key;
    }

    private static String absolute(Path path) {
        return path.toAbsolutePath().normalize().toString();
    }
}
