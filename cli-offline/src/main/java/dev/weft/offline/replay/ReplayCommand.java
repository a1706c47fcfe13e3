package dev.weft.offline.replay;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.weft.client.console.CommandException;
import dev.weft.client.console.HostShape;
import dev.weft.client.console.ListedName;
import dev.weft.client.console.Output;
import dev.weft.client.console.OutputFile;
import dev.weft.client.console.TimeZoneOption;
import dev.weft.contracts.input.BadInputException;
import dev.weft.simulator.replay.Cluster;
import dev.weft.simulator.replay.ReplayDeadlines;
import dev.weft.simulator.replay.ReplayPolicy;
import dev.weft.simulator.replay.ReplaySchedule;
import dev.weft.simulator.replay.ReplayScore;
import dev.weft.simulator.report.ReplayOutcome;
import dev.weft.simulator.trace.ReadOptions;
import dev.weft.simulator.trace.Trace;
import dev.weft.simulator.trace.TraceReader;
import dev.weft.tables.traffic.TrafficValues;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft replay}. */
@Command(name = "replay", description = "Replay a cluster's job history through the scheduler, and score the waits.")
public final class ReplayCommand implements Runnable {
    @Parameters(
            paramLabel = "JOBS",
            description = "The output of sacct --parsable2, or CSV with the columns id, submit_s, duration_s and gpus."
                    + " - is standard input.")
    private Path file;

    @Option(
            names = "--hosts",
            required = true,
            paramLabel = "HOSTSxGPUS",
            converter = HostShape.Converter.class,
            description = "The cluster, such as 72x8.")
    private HostShape shape;

    @Option(
            names = "--policy",
            paramLabel = "POLICY",
            defaultValue = "fast",
            description = "One of: fast (Weft), fifo, backfill, or with --service daily (backfill that reserves each"
                    + " day's peak). Default: ${DEFAULT-VALUE}.")
    private ReplayPolicy policy;

    @Option(
            names = "--spot",
            paramLabel = "PERCENT",
            description = "Make this share of the jobs spot jobs that save when asked. Default: 0.")
    private int spotPercent;

    @Option(
            names = "--deadlines",
            paramLabel = "PERCENT",
            description =
                    "Give this share of the jobs an owner's estimate and a deadline, and count those that are met."
                            + " Default: 0.")
    private int deadlinePercent;

    @Option(
            names = "--service",
            paramLabel = "TRAFFIC:PEAK",
            description = "Also run a service on this traffic file, whose busiest row needs PEAK GPUs.")
    private @Nullable String service;

    @Option(
            names = "--values",
            paramLabel = "KIND",
            description = "What the traffic file's values are, if its heading does not say: ${COMPLETION-CANDIDATES}.")
    private @Nullable TrafficValues values;

    @Mixin
    private LendingOptions lending;

    @Option(
            names = "--partition",
            paramLabel = "NAME",
            split = ",",
            converter = ListedName.class,
            description = "Replay only the jobs of these partitions or queues.")
    private List<String> partitions = List.of();

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            defaultValue = "UTC",
            description = "Of the dates that name none, such as Europe/Oslo. Default: ${DEFAULT-VALUE}.")
    private String zone;

    @Option(
            names = "--columns",
            paramLabel = "NAME",
            split = ",",
            converter = ListedName.class,
            description = "The columns of a file that has no header, such as the list given to sacct's --format.")
    private List<String> columns = List.of();

    @Option(names = "--schedule", paramLabel = "OUT.csv", description = "Write when and where each job ran.")
    private @Nullable Path scheduleFile;

    @Option(names = "--report", paramLabel = "OUT.html", description = "Write the comparison as one page, with plots.")
    private @Nullable Path reportFile;

    @Mixin
    private Output output;

    @Override
    public void run() {
        checkPercent("--spot", spotPercent);
        checkPercent("--deadlines", deadlinePercent);
        if (policy == ReplayPolicy.DAILY && service == null) {
            throw CommandException.badInput("--policy daily reserves a service's peaks, so it needs --service");
        }
        if (values != null && service == null) {
            throw CommandException.badInput("--values describes a service's traffic file, so it needs --service");
        }
        lending.check(service != null);
        Optional<OutputFile> scheduleTo = destination("schedule", scheduleFile);
        Optional<OutputFile> reportTo = destination("report", reportFile);
        scheduleTo.ifPresent(other -> reportTo.ifPresent(to -> to.checkIsNot(other.file(), "the schedule")));
        Optional<ServiceOption> served = Optional.ofNullable(service).map(ServiceOption::parse);
        served.ifPresent(option -> Stream.of(scheduleTo, reportTo)
                .flatMap(Optional::stream)
                .forEach(to -> to.checkIsNot(option.traffic(), "the traffic itself")));
        var cluster = new Cluster(
                shape.hosts(),
                shape.gpusPerHost(),
                spotPercent,
                served.map(option ->
                                option.read(TimeZoneOption.named(zone), values, shape.hosts() * shape.gpusPerHost()))
                        .map(lending::applyTo)
                        .orElse(null),
                new ReplayDeadlines(deadlinePercent));
        try {
            Trace trace = TraceReader.read(
                    file, new ReadOptions(partitions, TimeZoneOption.named(zone), columns, cluster.gpus()));
            ReplaySchedule schedule = replay(trace, cluster, policy);
            scheduleTo.ifPresent(to -> to.write(schedule::writeCsv));
            // The scores alone need no baselines, but missed deadlines are always given beside theirs.
            Optional<Findings> findings = output.isJson() && reportTo.isEmpty() && deadlinePercent == 0
                    ? Optional.empty()
                    : Optional.of(compare(trace, schedule));
            reportTo.ifPresent(to -> to.write(out -> out.write(Report.html(source(), findings.orElseThrow()))));
            output.print(
                    new Scores(
                            ReplayScore.of(schedule),
                            findings.map(Findings::deadlinesMissedBy).orElse(Map.of())),
                    out -> ReplaySummary.print(findings.orElseThrow(), out));
            if (output.isJson()) {
                ReplaySummary.printReading(trace, trace.notes(), output.err());
            }
        } catch (BadInputException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    /** What {@code --json} prints. */
    record Scores(
            @JsonUnwrapped ReplayScore score,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Integer> deadlinesMissedBy) {}

    private static void checkPercent(String option, int percent) {
        if (percent < 0 || percent > 100) {
            throw CommandException.badInput(option + " must be from 0 to 100, not " + percent);
        }
    }

    private Findings compare(Trace trace, ReplaySchedule chosen) {
        Map<ReplayPolicy, ReplayOutcome> replays = new EnumMap<>(Map.of(policy, new ReplayOutcome(chosen)));
        List<ReplayPolicy> baselines = service == null
                ? List.of(ReplayPolicy.FIFO, ReplayPolicy.BACKFILL)
                : List.of(ReplayPolicy.FIFO, ReplayPolicy.BACKFILL, ReplayPolicy.DAILY);
        for (ReplayPolicy baseline : baselines) {
            replays.computeIfAbsent(baseline, other -> new ReplayOutcome(replay(trace, chosen.cluster(), other)));
        }
        return new Findings(trace, chosen.cluster(), replays);
    }

    private ReplaySchedule replay(Trace trace, Cluster cluster, ReplayPolicy chosen) {
        try (var progress = new Progress(Findings.name(chosen), trace.jobs().size(), output.err(), output.colour())) {
            return chosen.replay(trace.jobs(), cluster, progress);
        }
    }

    private Optional<OutputFile> destination(String what, @Nullable Path target) {
        Optional<OutputFile> destination = Optional.ofNullable(target).map(path -> new OutputFile(what, path));
        destination.ifPresent(to -> to.checkIsNot(file, "the trace itself"));
        return destination;
    }

    private String source() {
        return (file.toString().equals("-") ? "standard input" : file.getFileName())
                + (partitions.isEmpty() ? "" : " (" + String.join(", ", partitions) + ")");
    }
}
