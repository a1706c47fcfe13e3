package dev.weft.client.fleet;

import static java.util.Objects.requireNonNullElse;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Text;
import dev.weft.client.picture.GridPicture;
import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

@Command(name = "grid", description = "Draw the plan: which job or service holds each GPU, now and in the hours ahead.")
public final class GridCommand extends ClientCommand {
    private static final List<Integer> ZOOMS_MINUTES = List.of(1, 2, 5, 10, 15, 30);

    @Option(
            names = "--step",
            paramLabel = "MINUTES",
            description =
                    "The length of a step, 1 to 60. Default: the shortest that shows every start; 60 with --json.")
    private @Nullable Integer stepMinutes;

    @Option(names = "--pool", paramLabel = "POOL", description = "The pool to draw. Default: default.")
    private @Nullable String pool;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        JsonNode grid = stack.api().fleet().grid(pool, stepMinutes);
        output.print(grid, out -> describe(zoomed(Api.read(grid, GridView.class), stack), out));
        return ExitCode.OK;
    }

    /**
     * Fetches the grid again with the shortest step that still shows every start and the first end. At an hour per
     * step, jobs of a few minutes would all be in the first column.
     */
    private GridView zoomed(GridView day, Endpoint stack) {
        if (stepMinutes != null || day.jobs().isEmpty()) {
            return day;
        }
        Instant firstEnd = day.jobs().stream()
                .map(GridView.Job::end)
                .min(Comparator.naturalOrder())
                .orElseThrow();
        Instant end = Stream.concat(Stream.of(firstEnd), day.jobs().stream().map(GridView.Job::start))
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return ZOOMS_MINUTES.stream()
                .filter(minutes -> Duration.between(day.start(), end).toMinutes()
                        < (long) minutes * (day.grid().size() - 1))
                .findFirst()
                .map(minutes -> Api.read(stack.api().fleet().grid(pool, minutes), GridView.class))
                .orElse(day);
    }

    private void describe(GridView grid, PrintWriter out) {
        if (grid.hosts().isEmpty()) {
            out.println(Text.printable("Pool " + grid.pool() + " has no hosts yet."));
        } else if (grid.hosts().stream().allMatch(host -> host.gpus() == 0)) {
            out.println(Text.printable("Pool " + grid.pool() + " has no GPUs."));
        } else {
            List<GridPicture.Owner> owners = Stream.concat(
                            grid.services().stream()
                                    .map(service ->
                                            GridPicture.Owner.service(service.name(), "service " + service.name())),
                            grid.jobs().stream().map(GridCommand::owner))
                    .toList();
            picture(grid).draw(owners, output.colour()).forEach(out::println);
        }
        GridNotes.sharedGpus(grid).forEach(out::println);
        GridNotes.cpuJobs(grid).forEach(out::println);
        grid.hosts().stream()
                .filter(host -> host.state() != HostView.State.READY)
                .forEach(host -> out.println(Text.printable(
                        "Host " + host.name() + " is " + host.state().wireName() + ".")));
        grid.services().forEach(service -> out.println(describe(service)));
        grid.claims().forEach(claim -> out.println(describe(claim)));
        out.println(grid.queued() == 1 ? "1 job is queued." : grid.queued() + " jobs are queued.");
    }

    private static String describe(GridView.Claim claim) {
        return Text.printable("Job " + claim.job() + " claims " + claim.gpus().size()
                + " of the GPUs, and should start at " + DisplayFormat.moment(claim.expectedStart()) + ".");
    }

    private static String describe(GridView.Service service) {
        return Text.printable(
                "Service %s holds %s of the GPUs, expects to need up to %d, and keeps on-demand jobs out of %d."
                        .formatted(
                                service.name(),
                                DisplayFormat.amount(service.replicas().stream()
                                        .mapToDouble(replica ->
                                                replica.gpus().size() * requireNonNullElse(replica.gpuFraction(), 1.0))
                                        .sum()),
                                Collections.max(service.demand()),
                                Collections.max(service.reserved())));
    }

    /**
     * Replaces each replica's id, planned ones too, with its service's name, so that a service is drawn with one
     * symbol.
     */
    private static List<List<@Nullable String>> withServiceNames(GridView grid) {
        Map<@Nullable String, String> names = new HashMap<>();
        for (GridView.Service service : grid.services()) {
            service.replicas().forEach(replica -> names.put(replica.id(), service.name()));
            service.planned().forEach(replica -> names.put(replica.id(), service.name()));
        }
        return grid.grid().stream()
                .<List<@Nullable String>>map(row -> row.stream()
                        .<@Nullable String>map(owner -> names.containsKey(owner) ? names.get(owner) : owner)
                        .toList())
                .toList();
    }

    private static GridPicture picture(GridView grid) {
        Duration step = Duration.ofMinutes(grid.stepMinutes());
        return new GridPicture(
                "Pool " + grid.pool() + ", from " + DisplayFormat.moment(grid.start()),
                grid.hosts().stream()
                        .map(host -> new GridPicture.Host(host.name(), host.gpus()))
                        .toList(),
                withServiceNames(grid),
                IntStream.range(0, grid.grid().size())
                        .mapToObj(index -> DisplayFormat.timeOfDay(grid.start().plus(step.multipliedBy(index))))
                        .toList());
    }

    private static GridPicture.Owner owner(GridView.Job job) {
        String part = job.gpuFraction() == null ? "" : " (" + DisplayFormat.amount(job.gpuFraction()) + ")";
        return GridPicture.Owner.job(
                job.id(), job.id() + " " + job.name() + part + (job.running() ? "" : " (planned)"));
    }
}
