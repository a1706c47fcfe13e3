package dev.weft.client.sharing;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "pool",
        description = "Set a pool's prices, and its hosts for large jobs.",
        subcommands = {
            PoolCommand.Put.class,
            SettingsCommands.Listing.class,
            SettingsCommands.Show.class,
            SettingsCommands.Delete.class
        })
public final class PoolCommand {
    private PoolCommand() {}

    @Command(name = "put", sortOptions = false, description = "Create a pool, or change the settings that are given.")
    static final class Put extends SettingsCommands.Put {
        @Option(names = "--price-per-gpu-hour", paramLabel = "PRICE", description = "In any currency. Default: 1.")
        private @Nullable Double pricePerGpuHour;

        @Option(
                names = "--spot-factor",
                paramLabel = "FACTOR",
                description = "The part of the price that spot jobs pay. Default: 0.5.")
        private @Nullable Double spotFactor;

        @Option(
                names = "--large-job-hosts",
                paramLabel = "N",
                description = "Hosts set aside for jobs of a whole host or more. Default: 0.")
        private @Nullable Integer largeJobHosts;

        @Override
        void addFields(ObjectNode given) {
            given.put("pricePerGpuHour", pricePerGpuHour);
            given.put("spotFactor", spotFactor);
            given.put("largeJobHosts", largeJobHosts);
        }
    }
}
