package dev.weft.client.services;

import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.Endpoint;
import dev.weft.client.command.LaunchOptions;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.LauncherScript;
import dev.weft.client.console.ListedName;
import dev.weft.client.console.Output;
import dev.weft.client.documents.Documents;
import dev.weft.client.documents.Kind;
import dev.weft.client.sharing.Warnings;
import dev.weft.contracts.services.Rollout;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** {@code weft service put}. The API checks the values, so that its rules have one home. */
@Command(
        name = "put",
        description = "Create a service, or replace its whole spec. A changed launch rolls out a replica at a time.",
        sortOptions = false,
        abbreviateSynopsis = true,
        showEndOfOptionsDelimiterInUsageHelp = true,
        footer = "%nExample: weft service put files --max-replicas 4 -- python3 -m http.server '$WEFT_PORT'")
final class PutServiceCommand extends ClientCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The service.")
    private String name;

    @Parameters(
            index = "1..*",
            paramLabel = "COMMAND",
            description = "A program that listens on $WEFT_PORT, and its arguments. An image may run its own.")
    private List<String> command = new ArrayList<>();

    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "The spec as YAML or JSON, or - for standard input. Other options override it.")
    private @Nullable Path file;

    @Option(
            names = "--queue",
            paramLabel = "QUEUE",
            description = "Whose guarantee, cap and share it uses, and whose pool and secrets.")
    private @Nullable String queue;

    @Option(names = "--gpus-per-replica", paramLabel = "N", description = "All on one host. Default: 1.")
    private @Nullable Integer gpusPerReplica;

    @Option(
            names = "--gpu-fraction",
            paramLabel = "PART",
            description = "A part of one GPU for each replica, such as 0.25.")
    private @Nullable BigDecimal gpuFraction;

    @Option(names = "--min-replicas", paramLabel = "N", description = "May be 0. Default: 1.")
    private @Nullable Integer minReplicas;

    @Option(names = "--max-replicas", paramLabel = "N", description = "Default: as --min-replicas.")
    private @Nullable Integer maxReplicas;

    @Option(names = "--requests-per-second", paramLabel = "N", description = "What one replica can take.")
    private @Nullable BigDecimal rate;

    @Option(
            names = "--concurrency",
            paramLabel = "N",
            description = "Or else the open requests that one replica can take. Default: 8.")
    private @Nullable BigDecimal concurrency;

    @Option(
            names = "--max-swap",
            paramLabel = "GPUS",
            description = "The most that it gains and gives up in a minute. Default: no limit.")
    private @Nullable Integer maxSwap;

    @Option(
            names = "--health-path",
            paramLabel = "PATH",
            description = "A replica is ready while this gives 2xx. Default: while / gives less than 500.")
    private @Nullable String healthPath;

    @Option(
            names = "--startup-timeout",
            paramLabel = "TIME",
            description = "How long a replica may take to be ready. Default: 15m.")
    private @Nullable String startupTimeout;

    @Option(
            names = "--drain-timeout",
            paramLabel = "TIME",
            description = "How long open requests may put off a replica's stop. Default: 5m.")
    private @Nullable String drainTimeout;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "Where its traffic's days are counted, such as Europe/London. Default: UTC.")
    private @Nullable String timeZone;

    @Option(
            names = "--gpu-ids",
            paramLabel = "KIND",
            description = "How CUDA_VISIBLE_DEVICES names the GPUs: index (the default) or uuid.")
    private @Nullable String gpuIds;

    @Option(
            names = "--strict",
            negatable = true,
            description = "Whether an on-demand job needs a time limit to borrow its GPUs."
                    + " Default: as stored, and not strict for a new service.")
    private @Nullable Boolean strict;

    @Option(
            names = "--shortfall-budget",
            paramLabel = "PERCENT",
            description = "The part of its demand that lending may leave unmet, unless it is strict. Default: 0.1.")
    private @Nullable BigDecimal shortfallBudget;

    @Option(
            names = "--after",
            paramLabel = "ID",
            split = ",",
            converter = ListedName.class,
            description = "Roll out only once this job or array has succeeded. May be repeated.")
    private List<String> after = new ArrayList<>();

    @Mixin
    private LaunchOptions launch;

    @Mixin
    private Output output;

    @Override
    protected void checkInput() {
        if (file == null && !launch.namesWork(command)) {
            throw CommandException.badInput(
                    "give a command to run after the service's name and --, or --image or --file");
        }
    }

    @Override
    protected int run(Endpoint stack) {
        ObjectNode spec = file == null ? JsonNodeFactory.instance.objectNode() : Documents.only(file, Kind.SERVICE);
        if (rate != null || concurrency != null) {
            spec.remove(List.of("requestsPerSecondPerReplica", "concurrencyPerReplica"));
        }
        spec.setAll(spec.objectNode()
                .put("queue", queue)
                .put("gpusPerReplica", gpusPerReplica)
                .put("gpuFraction", gpuFraction)
                .put("minReplicas", minReplicas)
                .put("maxReplicas", maxReplicas)
                .put("requestsPerSecondPerReplica", rate)
                .put("concurrencyPerReplica", concurrency)
                .put("maxSwap", maxSwap)
                .put("healthPath", healthPath)
                .put("startupTimeout", startupTimeout)
                .put("drainTimeout", drainTimeout)
                .put("timeZone", timeZone)
                .put("gpuIds", gpuIds)
                .put("strict", strict)
                .put("shortfallBudget", shortfallBudget)
                .removeNulls());
        if (!after.isEmpty()) {
            after.forEach(spec.putArray("after")::add);
        }
        launch.addTo(spec, command, stack instanceof Endpoint.Local);
        launch.exportTo(spec, environment());
        launch.uploadFor(spec, stack, output.err());
        JsonNode stored = stack.api().services().put(name, spec);
        output.print(stored, out -> {
            out.println(outcome(stored) + ". Watch it with: " + LauncherScript.command() + " service show"
                    + stackOption() + " " + name);
            Warnings.print(stored, out);
        });
        if (stored.at("/rollout/state").asString("").equals(Rollout.State.FAILED.wireName())) {
            throw CommandException.failed("a job in its after has not succeeded");
        }
        return ExitCode.OK;
    }

    private String outcome(JsonNode stored) {
        return stored.path("after").isEmpty()
                ? "Stored revision " + stored.path("revision").asLong() + " of " + name
                : "Stored " + name + "; " + stored.at("/rollout/reason/message").asString("");
    }
}
