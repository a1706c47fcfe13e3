package dev.weft.client.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.weft.client.console.CommandException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds this user's running stacks. Each one registers a link to its data folder in the user's state folder. */
public final class LocalStacks {
    private final Path links;

    LocalStacks(Path links) {
        this.links = links;
    }

    public static LocalStacks ofThisUser() {
        return new LocalStacks(UserFolders.state().resolve("stacks"));
    }

    /**
     * The folder of the stack that a command should talk to. That is the one named by {@code data} or {@code
     * $WEFT_DATA}, if any. Otherwise it is the default stack if that runs, or else the only stack that runs.
     */
    public static StackDataFolder find(@Nullable Path data) {
        StackDataFolder folder = StackDataFolder.orDefault(data);
        if (data == null && UserFolders.variable(StackDataFolder.VARIABLE).isEmpty()) {
            return ofThisUser().prefer(folder);
        }
        if (folder.running().isEmpty()) {
            throw folder.notRunning();
        }
        return folder;
    }

    StackDataFolder prefer(StackDataFolder preferred) {
        if (isOursAndRunning(preferred)) {
            return preferred;
        }
        List<StackDataFolder> running = running();
        return switch (running.size()) {
            case 0 ->
                throw CommandException.failed("no local stack is running: start one with 'weft up',"
                        + " name its folder with --data, or set WEFT_URL and WEFT_TOKEN");
            case 1 -> running.get(0);
            default ->
                throw CommandException.badInput(
                        "several local stacks are running: choose one with --data or WEFT_DATA: "
                                + running.stream()
                                        .map(StackDataFolder::toString)
                                        .collect(joining(", ")));
        };
    }

    public List<StackDataFolder> running() {
        try (Stream<Path> entries = Files.list(links)) {
            return entries.flatMap(LocalStacks::follow)
                    .filter(LocalStacks::isOursAndRunning)
                    .distinct()
                    .sorted(Comparator.comparing(StackDataFolder::path))
                    .toList();
        } catch (IOException noLinks) {
            return List.of();
        }
    }

    /** Lets commands find the stack without being told its folder. */
    public void register(StackDataFolder folder) {
        try {
            PrivateFiles.createFolder(links);
            Files.deleteIfExists(linkTo(folder));
            Files.createSymbolicLink(linkTo(folder), folder.path());
        } catch (IOException unwritable) {
            // The stack works all the same, and is found with --data.
        }
    }

    public void unregister(StackDataFolder folder) {
        try {
            Files.deleteIfExists(linkTo(folder));
        } catch (IOException unwritable) {
            // A link that stays is harmless: only running stacks count.
        }
    }

    private Path linkTo(StackDataFolder folder) {
        return links.resolve(
                UUID.nameUUIDFromBytes(folder.toString().getBytes(UTF_8)).toString());
    }

    private static boolean isOursAndRunning(StackDataFolder folder) {
        return Files.isReadable(folder.runningFile()) && folder.running().isPresent();
    }

    private static Stream<StackDataFolder> follow(Path link) {
        try {
            return Stream.of(new StackDataFolder(link.toRealPath()));
        } catch (IOException removed) {
            return Stream.empty();
        }
    }
}
