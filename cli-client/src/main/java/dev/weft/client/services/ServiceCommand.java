package dev.weft.client.services;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.ResumingLogPrinter;
import dev.weft.client.console.Output;
import dev.weft.client.sharing.Warnings;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.services.ServiceView;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(
        name = "service",
        description = "Run real-time inference services.",
        subcommands = {
            PutServiceCommand.class,
            ServiceCommand.Listing.class,
            ServiceCommand.Show.class,
            WaitForRolloutCommand.class,
            ServiceCommand.Logs.class,
            ServiceCommand.RollBack.class,
            ServiceCommand.Delete.class
        })
public final class ServiceCommand {
    private ServiceCommand() {}

    @Command(name = "list", description = "List services, with their ready and wanted replicas.")
    static final class Listing extends ClientCommand {
        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            Page<JsonNode> services = stack.api().services().list();
            output.print(services, out -> ServiceLines.list(Api.read(services.items(), ServiceView.class), out));
            return ExitCode.OK;
        }
    }

    @Command(name = "show", description = "Show a service: its spec, its load, its rollout and each replica.")
    static final class Show extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "The service.")
        private String name;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            JsonNode service = stack.api().services().get(name);
            output.print(service, out -> ServiceLines.show(Api.read(service, ServiceView.class), out));
            return ExitCode.OK;
        }
    }

    @Command(
            name = "logs",
            description = "Print the output of a service's running replicas, and of the last that ended.")
    static final class Logs extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "The service.")
        private String name;

        @Option(names = "--replica", paramLabel = "ID", description = "Only this one, running or ended, byte for byte.")
        private @Nullable String replica;

        @Option(
                names = {"-f", "--follow"},
                description = "Keep printing, also for replicas that start later.")
        private boolean follow;

        @Spec
        private CommandSpec command;

        @Override
        protected int run(Endpoint stack) {
            ResumingLogPrinter.print(
                    stack,
                    command.commandLine().getErr(),
                    (api, position) -> api.services().copyLogs(name, follow, replica, position, System.out));
            return System.out.checkError() ? ExitCode.SOFTWARE : ExitCode.OK;
        }
    }

    @Command(name = "rollback", description = "Go back to the spec before the last rollout.")
    static final class RollBack extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "The service.")
        private String name;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            JsonNode stored = stack.api().services().rollBack(name);
            output.print(stored, out -> {
                out.println("Restored the earlier spec of " + name + " as revision "
                        + stored.path("revision").asLong() + ".");
                Warnings.print(stored, out);
            });
            return ExitCode.OK;
        }
    }

    @Command(name = "delete", description = "Delete a service. Its replicas finish their open requests, and then stop.")
    static final class Delete extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "The service.")
        private String name;

        @Mixin
        private Output output;

        @Override
        protected int run(Endpoint stack) {
            stack.api().services().delete(name);
            output.print(Map.of("name", name), out -> out.println("Deleted the service " + name + "."));
            return ExitCode.OK;
        }
    }
}
