package dev.weft.client.jobs;

import dev.weft.client.api.Query;
import dev.weft.client.console.ListedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that pick jobs, in a list or a stream. */
final class FilterOptions {
    @Option(
            names = "--state",
            paramLabel = "STATE",
            split = ",",
            converter = ListedName.class,
            description = "queued, starting, running, stopping, succeeded, failed or cancelled.")
    private List<String> states = new ArrayList<>();

    @Option(names = "--queue", paramLabel = "QUEUE", description = "Only this queue's jobs.")
    private @Nullable String queue;

    @Option(names = "--user", paramLabel = "USER", description = "Only this user's jobs.")
    private @Nullable String user;

    @Option(names = "--label", paramLabel = "KEY=VALUE", description = "Only jobs with this label. May be repeated.")
    private List<String> labels = new ArrayList<>();

    @Option(names = "--array", paramLabel = "ID", description = "Only this array's jobs.")
    private @Nullable String array;

    Query query() {
        return Query.NONE
                .with(
                        "state",
                        states.isEmpty() ? null : String.join(",", states).toLowerCase(Locale.ROOT))
                .with("queue", queue)
                .with("user", user)
                .withEach("label", labels)
                .with("array", array);
    }
}
