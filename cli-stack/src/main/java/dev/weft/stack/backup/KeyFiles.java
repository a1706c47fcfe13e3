package dev.weft.stack.backup;

import dev.weft.client.local.PrivateFiles;
import dev.weft.client.local.StackDataFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** The small files of a data folder that cannot be made again: tokens, keys and the shape of its pretend hosts. */
final class KeyFiles {
    private static final Pattern KEPT = Pattern.compile("[a-z]+\\.(token|key)|tls/[a-z][a-z0-9.]*|up\\.properties");

    private KeyFiles() {}

    static boolean isKept(String name) {
        return KEPT.matcher(name).matches();
    }

    static List<String> save(StackDataFolder folder, ZipOutputStream zip) throws IOException {
        List<String> names = new ArrayList<>();
        for (String subfolder : List.of("", "tls/")) {
            String[] found = folder.path().resolve(subfolder).toFile().list();
            Stream.ofNullable(found)
                    .flatMap(Stream::of)
                    .map(name -> subfolder + name)
                    .filter(KeyFiles::isKept)
                    .sorted()
                    .forEach(names::add);
        }
        for (String name : names) {
            zip.putNextEntry(new ZipEntry(Manifest.fileEntry(name)));
            Files.copy(folder.path().resolve(name), zip);
        }
        return names;
    }

    /**
     * Restores the files, except for the tokens in them. A token in a file cannot be suspended, and may have been
     * replaced since the backup because it leaked. So it is copied from the {@code origin} folder if that exists, and
     * otherwise {@code weft up} makes a new one.
     */
    static void restore(BackupArchive archive, Optional<StackDataFolder> origin, StackDataFolder folder)
            throws IOException {
        Set<Path> fileTokens = Set.of(folder.tokenFile(), folder.innerTokenFile(), folder.metricsTokenFile());
        for (String name : archive.manifest().files()) {
            Path file = folder.path().resolve(name);
            PrivateFiles.createFolder(file.resolveSibling(""));
            Optional<Path> present = origin.map(old -> old.path().resolve(name)).filter(Files::exists);
            if (present.isPresent() && (fileTokens.contains(file) || file.startsWith(folder.tls()))) {
                PrivateFiles.write(file, Files.readAllBytes(present.get()));
            } else if (!fileTokens.contains(file)) {
                try (InputStream content = archive.bytes(Manifest.fileEntry(name))) {
                    PrivateFiles.write(file, content.readAllBytes());
                }
            }
        }
        if (Files.exists(folder.settingsFile())) {
            // Whichever servers the old folder used, this one has the embedded ones.
            PrivateFiles.write(
                    folder.settingsFile(),
                    Files.readString(folder.settingsFile()).replaceAll("(?m)^(kafka|postgres)=own$", "$1=embedded"));
        }
    }
}
