package dev.weft.client.sharing;

import dev.weft.client.console.ListedName;
import dev.weft.contracts.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "queue",
        description = "Set who may use how many GPUs.",
        subcommands = {
            QueueCommand.Put.class,
            SettingsCommands.Listing.class,
            SettingsCommands.Show.class,
            SettingsCommands.Delete.class,
            WebhookSecretCommand.class
        })
public final class QueueCommand {
    private QueueCommand() {}

    @Command(name = "put", sortOptions = false, description = "Create a queue, or change the settings that are given.")
    static final class Put extends SettingsCommands.Put {
        @Option(names = "--pool", paramLabel = "NAME", description = "Where its jobs run. Default: default.")
        private @Nullable String pool;

        @Option(
                names = "--members",
                paramLabel = "USER",
                split = ",",
                converter = ListedName.class,
                description = "Who may use it. Default: everyone.")
        private @Nullable List<String> members;

        @Option(
                names = "--admins",
                paramLabel = "USER",
                split = ",",
                converter = ListedName.class,
                description = "Who may read the logs of, cancel and update its jobs. Default: nobody.")
        private @Nullable List<String> admins;

        @Option(names = "--webhook", paramLabel = "URL", description = "Where its jobs' events are sent, signed.")
        private @Nullable String webhook;

        @Option(
                names = "--guaranteed-gpus",
                paramLabel = "N",
                description = "GPUs that it can always have. Default: 0.")
        private @Nullable Integer guaranteedGpus;

        @Option(
                names = "--max-gpus",
                paramLabel = "N",
                description = "The most that its jobs and replicas hold at once. Default: no cap.")
        private @Nullable Integer maxGpus;

        @Option(
                names = "--max-gpus-per-user",
                paramLabel = "N",
                description = "The most that one user's jobs in it hold at once. Default: no cap.")
        private @Nullable Integer maxGpusPerUser;

        @Option(
                names = "--weight",
                paramLabel = "W",
                description = "Its share of contended GPUs over time. Default: 1.")
        private @Nullable Double weight;

        @Option(names = "--max-priority", paramLabel = "N", description = "From 1 to 10. Default: 10.")
        private @Nullable Integer maxPriority;

        @Option(names = "--default-time-limit", paramLabel = "TIME", description = "For a job that names none.")
        private @Nullable String defaultTimeLimit;

        @Option(names = "--max-time-limit", paramLabel = "TIME", description = "The longest that a job may name.")
        private @Nullable String maxTimeLimit;

        @Option(names = "--idle-timeout", paramLabel = "TIME", description = "For a GPU job that names none.")
        private @Nullable String idleTimeout;

        @Option(
                names = "--reclaim-within",
                paramLabel = "TIME",
                description = "How soon a lent guarantee must come back. Default: 15m.")
        private @Nullable String reclaimWithin;

        @Option(
                names = "--strict",
                paramLabel = "true/false",
                arity = "1",
                description = "Whether that loan needs a time limit, rather than an estimate. Default: true.")
        private @Nullable Boolean strict;

        @Override
        void addFields(ObjectNode given) {
            given.put("pool", pool);
            given.set("members", Json.MAPPER.valueToTree(members));
            given.set("admins", Json.MAPPER.valueToTree(admins));
            given.put("webhook", webhook);
            given.put("guaranteedGpus", guaranteedGpus);
            given.put("maxGpus", maxGpus);
            given.put("maxGpusPerUser", maxGpusPerUser);
            given.put("weight", weight);
            given.put("maxPriority", maxPriority);
            given.put("defaultTimeLimit", defaultTimeLimit);
            given.put("maxTimeLimit", maxTimeLimit);
            given.put("idleTimeout", idleTimeout);
            given.put("reclaimWithin", reclaimWithin);
            given.put("strict", strict);
        }
    }
}
