package dev.weft.client.fleet;

import static java.util.stream.Collectors.joining;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.client.console.Text;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.api.Page;
import dev.weft.contracts.json.ByteSizes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "hosts", description = "List the hosts, and what holds their GPUs, cores and memory.")
public final class HostsCommand extends ClientCommand {
    @Parameters(paramLabel = "HOST", arity = "0..1", description = "Only this one.")
    private @Nullable String name;

    @Option(names = "--gpus", description = "A row for each GPU, with its latest readings.")
    private boolean perGpu;

    @Option(names = "--pool", paramLabel = "NAME", description = "Only this pool's.")
    private @Nullable String pool;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        Page<JsonNode> reply = name == null
                ? stack.api().fleet().hosts(pool)
                : new Page<>(List.of(stack.api().fleet().host(name)), null);
        output.print(reply, out -> {
            List<HostView> hosts = Api.read(reply.items(), HostView.class);
            (perGpu ? gpuTable(hosts) : hostTable(hosts, Instant.now())).print(out);
            hosts.stream().flatMap(HostsCommand::notes).map(Text::printable).forEach(out::println);
        });
        return ExitCode.OK;
    }

    private static Stream<String> notes(HostView host) {
        return Stream.of(
                        Stream.ofNullable(host.drainAt())
                                .map(at -> "out of use from " + DisplayFormat.moment(at)
                                        + (host.evict() ? ", and evicts its work" : "")),
                        Stream.ofNullable(host.reason()),
                        host.gpus().stream()
                                .filter(gpu -> gpu.fault() != null)
                                .map(gpu -> "GPU " + gpu.index() + " gets no work: " + gpu.fault()))
                .flatMap(notes -> notes)
                .map(note -> host.name() + ": " + note);
    }

    private static Table hostTable(List<HostView> hosts, Instant now) {
        Table table = new Table()
                .row("HOST", "POOL", "STATE", "MODEL", "GPUS", "HELD", "UNHEALTHY", "SEEN", "CORES", "MEMORY", "JOBS");
        for (HostView host : hosts) {
            HostView.Capacity capacity = host.capacity();
            List<String> models =
                    host.gpus().stream().map(gpu -> model(host, gpu)).distinct().toList();
            table.row(
                    host.name(),
                    host.pool(),
                    host.state().wireName(),
                    models.isEmpty() ? DisplayFormat.NONE : String.join(", ", models),
                    host.gpus().size(),
                    DisplayFormat.amount(
                            host.gpus().stream().mapToDouble(HostsCommand::held).sum()),
                    host.gpus().stream().filter(gpu -> !gpu.healthy()).count(),
                    host.lastSeen() == null
                            ? DisplayFormat.NONE
                            : DisplayFormat.span(Duration.between(host.lastSeen(), now)) + " ago",
                    capacity == null
                            ? DisplayFormat.NONE
                            : DisplayFormat.amount(capacity.heldCpus()) + "/" + capacity.cpus(),
                    capacity == null
                            ? DisplayFormat.NONE
                            : ByteSizes.format(capacity.heldMemoryBytes()) + "/"
                                    + ByteSizes.format(capacity.memoryBytes()),
                    Stream.concat(host.gpus().stream().flatMap(HostsCommand::holders), host.cpuJobs().stream())
                            .distinct()
                            .collect(joining(" ")));
        }
        return table;
    }

    private static Table gpuTable(List<HostView> hosts) {
        Table table = new Table()
                .row(
                        "HOST",
                        "GPU",
                        "UUID",
                        "MODEL",
                        "HEALTHY",
                        "BUSY %",
                        "USED MIB",
                        "TOTAL MIB",
                        "WATTS",
                        "CELSIUS",
                        "JOB");
        for (HostView host : hosts) {
            for (HostView.Gpu gpu : host.gpus()) {
                table.row(
                        host.name(),
                        gpu.index(),
                        gpu.uuid(),
                        model(host, gpu),
                        gpu.healthy() ? "yes" : "no",
                        reading(gpu.utilizationPercent()),
                        reading(gpu.memoryUsedMib()),
                        reading(gpu.memoryTotalMib()),
                        reading(gpu.powerWatts()),
                        reading(gpu.temperatureCelsius()),
                        gpu.fractions().isEmpty()
                                ? Objects.requireNonNullElse(gpu.job(), "")
                                : gpu.fractions().stream()
                                        .map(part -> part.job() + " (" + DisplayFormat.amount(part.gpuFraction()) + ")")
                                        .collect(joining(" ")));
            }
        }
        return table;
    }

    private static double held(HostView.Gpu gpu) {
        return gpu.job() != null && gpu.fractions().isEmpty()
                ? 1
                : gpu.fractions().stream()
                        .mapToDouble(HostView.Fraction::gpuFraction)
                        .sum();
    }

    private static Stream<String> holders(HostView.Gpu gpu) {
        return Stream.concat(
                Stream.ofNullable(gpu.job()), gpu.fractions().stream().map(HostView.Fraction::job));
    }

    private static String model(HostView host, HostView.Gpu gpu) {
        return host.pretend() ? "pretend" : gpu.model();
    }

    private static String reading(@Nullable Number value) {
        return value == null ? DisplayFormat.NONE : Long.toString(Math.round(value.doubleValue()));
    }
}
