package dev.weft.client.sharing;

import dev.weft.client.api.Api;
import dev.weft.client.api.Query;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.sharing.UsageReport;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "usage",
        sortOptions = false,
        description = "Show the GPUs, cores and memory held over time, and their cost.")
public final class UsageCommand extends ClientCommand {
    @Option(names = "--from", paramLabel = "TIME", description = "A date in UTC, or an ISO-8601 time.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The same; it is left out.")
    private @Nullable String to;

    @Option(names = "--period", paramLabel = "PERIOD", description = "hour, day, week, month or all. Default: month.")
    private @Nullable String period;

    @Option(
            names = "--group-by",
            paramLabel = "FIELDS",
            description = "Some of pool,queue,user,class. Default: all four.")
    private @Nullable String groupBy;

    @Option(names = "--pool", paramLabel = "NAME", description = "Only this pool.")
    private @Nullable String pool;

    @Option(names = "--queue", paramLabel = "NAME", description = "Only this queue.")
    private @Nullable String queue;

    @Option(names = "--user", paramLabel = "NAME", description = "Only this user.")
    private @Nullable String user;

    @Option(names = "--class", paramLabel = "CLASS", description = "Only on_demand, spot or service.")
    private @Nullable String useClass;

    @Option(names = "--csv", description = "Print CSV.")
    private boolean csv;

    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        Query query = Query.NONE
                .with("from", from)
                .with("to", to)
                .with("period", period)
                .with("groupBy", groupBy)
                .with("pool", pool)
                .with("queue", queue)
                .with("user", user)
                .with("class", useClass);
        if (csv) {
            stack.api().sharing().copyUsage(query, System.out);
            return System.out.checkError() ? ExitCode.SOFTWARE : ExitCode.OK;
        }
        List<UsageReport.Row> rows = Api.read(stack.api().sharing().usage(query).items(), UsageReport.Row.class);
        double gpuHours = rows.stream().mapToDouble(UsageReport.Row::gpuHours).sum();
        double cost = rows.stream().mapToDouble(UsageReport.Row::cost).sum();
        double cpuHours = rows.stream().mapToDouble(UsageReport.Row::cpuHours).sum();
        double gibHours =
                rows.stream().mapToDouble(UsageReport.Row::memoryGibHours).sum();
        Double busy = rows.stream()
                .map(UsageReport.Row::busyGpuHours)
                .filter(Objects::nonNull)
                .reduce(Double::sum)
                .orElse(null);
        double measured =
                rows.stream().mapToDouble(UsageReport.Row::measuredGpuHours).sum();
        output.print(new UsageReport(gpuHours, cost, cpuHours, gibHours, busy, measured, rows, null), out -> {
            Table table = new Table()
                    .row(
                            "PERIOD",
                            "POOL",
                            "QUEUE",
                            "USER",
                            "CLASS",
                            "GPU-HOURS",
                            "COST",
                            "CPU-HOURS",
                            "GIB-HOURS",
                            "BUSY-GPU-HOURS",
                            "MEASURED-GPU-HOURS");
            rows.forEach(row -> table.row(
                    cell(row.period()),
                    cell(row.pool()),
                    cell(row.queue()),
                    cell(row.user()),
                    cell(row.useClass()),
                    amount(row.gpuHours()),
                    amount(row.cost()),
                    amount(row.cpuHours()),
                    amount(row.memoryGibHours()),
                    amount(row.busyGpuHours()),
                    amount(row.measuredGpuHours())));
            table.row(
                            "total",
                            "",
                            "",
                            "",
                            "",
                            amount(gpuHours),
                            amount(cost),
                            amount(cpuHours),
                            amount(gibHours),
                            amount(busy),
                            amount(measured))
                    .print(out);
        });
        return ExitCode.OK;
    }

    private static String cell(@Nullable Object value) {
        return value == null ? DisplayFormat.NONE : value.toString();
    }

    private static String amount(@Nullable Double value) {
        return value == null ? DisplayFormat.NONE : String.format(Locale.ROOT, "%.3f", value);
    }
}
