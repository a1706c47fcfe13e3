package dev.weft.executor.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.contracts.access.Sha256;
import dev.weft.executor.container.engine.Credentials;
import dev.weft.executor.container.engine.Image;
import dev.weft.executor.container.engine.ImageName;
import dev.weft.executor.disk.ExecutorFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.jspecify.annotations.Nullable;

/**
 * Records whom registries have allowed to pull one image. Each fact is an empty file, whose name is a hash of the fact.
 */
final class ImageGrants {
    private final Path folder;
    private final String image;

    ImageGrants(ExecutorFolders data, Image image) {
        this.image = image.id().replaceFirst("^sha256:", "");
        this.folder = data.root().resolve("images").resolve(this.image);
    }

    /** Whether a registry has ever served or refused the image to this executor. */
    boolean isKnown() {
        return Files.isDirectory(folder);
    }

    /** With null credentials, returns whether the image is public. */
    boolean wasServedTo(@Nullable Credentials credentials) {
        return Files.exists(grant(credentials));
    }

    boolean wasServedBy(ImageName origin) {
        return Files.exists(fact("from " + origin.fullRepository()));
    }

    void served(ImageName origin, @Nullable Credentials credentials) throws IOException {
        createFolder();
        Files.write(fact("from " + origin.fullRepository()), new byte[0]);
        Files.write(grant(credentials), new byte[0]);
    }

    void refused(@Nullable Credentials credentials) throws IOException {
        createFolder();
        Files.deleteIfExists(grant(credentials));
    }

    private void createFolder() throws IOException {
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    private Path grant(@Nullable Credentials credentials) {
        return fact(credentials == null ? "to anyone" : "to " + credentials.identity());
    }

    private Path fact(String text) {
        return folder.resolve(Sha256.hex((image + " " + text).getBytes(UTF_8)));
    }
}
