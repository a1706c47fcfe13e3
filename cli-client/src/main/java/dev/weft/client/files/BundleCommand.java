package dev.weft.client.files;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.files.StoredBundle;
import dev.weft.contracts.json.ByteSizes;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "bundle",
        description = "List and delete the code that you have uploaded.",
        subcommands = {BundleCommand.Listing.class, BundleCommand.Delete.class})
public final class BundleCommand {
    private BundleCommand() {}

    @Command(name = "list", description = "List your bundles, the least recently used first.")
    static final class Listing extends ClientCommand {
        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            Page<JsonNode> bundles = stack.api().files().bundles();
            output.print(bundles, out -> {
                Table table = new Table().row("ID", "SIZE", "USED", "STATE");
                Api.read(bundles.items(), StoredBundle.class).stream()
                        .sorted(Comparator.comparing(StoredBundle::usedAt))
                        .forEach(bundle -> table.row(
                                bundle.id(),
                                ByteSizes.format(bundle.size()),
                                bundle.usedAt().truncatedTo(ChronoUnit.SECONDS),
                                state(bundle)));
                table.print(out);
            });
            return ExitCode.OK;
        }

        private static String state(StoredBundle bundle) {
            if (bundle.received() < bundle.size()) {
                return "unfinished";
            }
            return bundle.needed() ? "needed" : "unused";
        }
    }

    @Command(name = "delete", description = "Delete a bundle that no unended job or service needs.")
    static final class Delete extends ClientCommand {
        @Parameters(paramLabel = "ID", description = "The bundle.")
        private String id;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            try {
                var unused = TextFormat.BUNDLE_ID.read(new JsonField("ID", Json.MAPPER.stringNode(id)));
            } catch (InvalidRequestException refused) {
                throw CommandException.badInput(Text.printable(String.valueOf(refused.getMessage())));
            }
            stack.api().files().deleteBundle(id);
            output.print(Map.of("id", id), out -> out.println("Deleted the bundle " + id + "."));
            return ExitCode.OK;
        }
    }
}
