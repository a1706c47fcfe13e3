package dev.weft.client.sharing;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.ListedName;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.Json;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What {@code weft queue} and {@code weft pool} have in common. The parent command's name says which is meant. */
final class SettingsCommands {
    private SettingsCommands() {}

    abstract static class Base extends ClientCommand {
        @Mixin
        Output output;

        @Spec
        private CommandSpec command;

        String kind() {
            return command.parent().name();
        }

        int show(JsonNode item) {
            output.print(item, out -> {
                var table = new Table();
                settings(item).forEachEntry((field, value) -> {
                    if (value.isObject()) {
                        value.forEachEntry((part, detail) -> table.row(field + "." + part, text(detail)));
                    } else {
                        table.row(field, text(value));
                    }
                });
                table.print(out);
                Warnings.print(item, out);
            });
            return ExitCode.OK;
        }
    }

    private static JsonNode settings(JsonNode item) {
        return ((ObjectNode) item).deepCopy().without("warning");
    }

    /** In a list, a status is shown by its state alone. */
    private static String text(JsonNode value) {
        if (value.isObject()) {
            return value.path("state").asString();
        }
        return value.isNull()
                ? DisplayFormat.NONE
                : value.isArray() ? value.toString().replace("\"", "") : value.asString();
    }

    /**
     * A PUT replaces all settings, so this starts from the stored ones. Otherwise changing a queue's cap would also
     * clear its members, and open it to everyone.
     */
    abstract static class Put extends Base {
        @Parameters(paramLabel = "NAME", description = "Letters, digits and . _ -")
        private String name;

        @Option(
                names = "--unset",
                paramLabel = "FIELD",
                split = ",",
                converter = ListedName.class,
                description = "Put a field, as 'show' names it, back to its default.")
        private List<String> unset = List.of();

        /** Adds each field, as null if its option was not given. */
        abstract void addFields(ObjectNode given);

        @Override
        protected int run(Endpoint stack) {
            ObjectNode given = Json.MAPPER.createObjectNode();
            addFields(given);
            JsonNode stored = stack.api().sharing().all(kind()).items().stream()
                    .filter(item -> item.path("name").asString().equals(name))
                    .findFirst()
                    .orElse(given);
            ObjectNode body = Json.MAPPER.createObjectNode();
            given.forEachEntry((field, value) -> body.set(field, value.isNull() ? stored.get(field) : value));
            unset.forEach(body::putNull);
            return show(stack.api().sharing().put(kind(), name, body));
        }
    }

    @Command(name = "show", description = "Show one.")
    static final class Show extends Base {
        @Parameters(paramLabel = "NAME", description = "Its name.")
        private String name;

        @Override
        protected int run(Endpoint stack) {
            return show(stack.api().sharing().named(kind(), name));
        }
    }

    @Command(name = "list", description = "List them all.")
    static final class Listing extends Base {
        @Override
        protected int run(Endpoint stack) {
            Page<JsonNode> all = stack.api().sharing().all(kind());
            output.print(all, out -> {
                var table = new Table();
                all.items().stream()
                        .limit(1)
                        .forEach(first ->
                                table.row(settings(first).propertyNames().toArray()));
                all.items()
                        .forEach(item -> table.row(settings(item)
                                .valueStream()
                                .map(SettingsCommands::text)
                                .toArray()));
                table.print(out);
            });
            return ExitCode.OK;
        }
    }

    @Command(name = "delete", description = "Delete one that is not in use.")
    static final class Delete extends Base {
        @Parameters(paramLabel = "NAME", description = "Its name.")
        private String name;

        @Override
        protected int run(Endpoint stack) {
            stack.api().sharing().delete(kind(), name);
            output.print(Map.of("name", name), out -> out.println("Deleted the " + kind() + " " + name + "."));
            return ExitCode.OK;
        }
    }
}
