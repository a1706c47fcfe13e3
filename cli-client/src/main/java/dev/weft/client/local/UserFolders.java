package dev.weft.client.local;

import java.nio.file.Path;
import java.util.Optional;

/** The folders that belong to the user rather than to one stack. They may be missing or read-only. */
public final class UserFolders {
    private UserFolders() {}

    public static Path cache() {
        return variable("XDG_CACHE_HOME").orElse(home().resolve(".cache")).resolve("weft");
    }

    static Path state() {
        return variable("XDG_STATE_HOME").orElse(home().resolve(".local/state")).resolve("weft");
    }

    /** Java takes {@code user.home} from the password file, while the shell's {@code ~} is {@code $HOME}. */
    static Path home() {
        return variable("HOME").orElse(Path.of(System.getProperty("user.home")));
    }

    static Optional<Path> variable(String name) {
        return Optional.ofNullable(System.getenv(name))
                .filter(value -> !value.isBlank())
                .map(Path::of);
    }
}
