package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;

/** A small tmpfs in a mount namespace of its own. Only the programs that are started {@link #inside} it see it. */
record SmallDisk(Process holder, Path mountPoint) implements AutoCloseable {
    /** Empty for a user who may not mount. */
    static Optional<SmallDisk> at(Path mountPoint, int mebibytes) throws IOException {
        String script = "mount -t tmpfs -o size=%dm tmpfs \"$0\" && echo && exec cat".formatted(mebibytes);
        Process holder = new ProcessBuilder(
                        "unshare",
                        "--mount",
                        "--propagation",
                        "private",
                        "sh",
                        "-c",
                        script,
                        Files.createDirectories(mountPoint).toString())
                .start();
        return holder.getInputStream().read() < 0 ? Optional.empty() : Optional.of(new SmallDisk(holder, mountPoint));
    }

    /** The words to put before a command. */
    List<String> inside() {
        return List.of("nsenter", "--mount", "--target", Long.toString(holder.pid()));
    }

    void fill() throws IOException {
        try (OutputStream filler =
                Files.newOutputStream(filler(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            byte[] block = new byte[1 << 20];
            while (true) {
                filler.write(block);
            }
        } catch (IOException full) {
            assertThat(full).hasMessageContaining("No space left");
        }
    }

    void free() throws IOException {
        Files.delete(filler());
    }

    /** A path on the disk, as this process can reach it. */
    Path reach(String name) {
        return Path.of("/proc/" + holder.pid() + "/root" + mountPoint, name);
    }

    private Path filler() {
        return reach("filler");
    }

    @Override
    public void close() {
        holder.destroy();
    }
}
