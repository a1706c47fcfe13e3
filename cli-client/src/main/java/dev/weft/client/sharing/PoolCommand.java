package dev.weft.client.sharing;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "pool",
        description = "Set a pool's prices, and how jobs are placed on its hosts.",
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

        @Option(
                names = "--price-per-cpu-hour",
                paramLabel = "PRICE",
                description = "For a core that does not come with a GPU. Default: a hundredth of a GPU's price.")
        private @Nullable Double pricePerCpuHour;

        @Option(
                names = "--price-per-gib-hour",
                paramLabel = "PRICE",
                description = "The same for a GiB of memory. Default: a thousandth of a GPU's price.")
        private @Nullable Double pricePerGibHour;

        @Option(
                names = "--contiguous",
                negatable = true,
                description = "Whether a job's GPUs on one host must be consecutive. Default: they must."
                        + " Turn it off for NVSwitch hosts.")
        private @Nullable Boolean contiguous;

        @Override
        void addFields(ObjectNode given) {
            given.put("pricePerGpuHour", pricePerGpuHour);
            given.put("spotFactor", spotFactor);
            given.put("largeJobHosts", largeJobHosts);
            given.put("pricePerCpuHour", pricePerCpuHour);
            given.put("pricePerGibHour", pricePerGibHour);
            given.put("contiguous", contiguous);
        }
    }
}
