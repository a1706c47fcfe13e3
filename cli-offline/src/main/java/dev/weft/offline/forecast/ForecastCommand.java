package dev.weft.offline.forecast;

import dev.weft.client.console.CommandException;
import dev.weft.client.console.Output;
import dev.weft.client.console.OutputFile;
import dev.weft.client.console.Table;
import dev.weft.client.console.TimeZoneOption;
import dev.weft.contracts.input.BadInputException;
import dev.weft.contracts.services.TrafficRow;
import dev.weft.contracts.services.TrafficScore;
import dev.weft.forecasting.traffic.Backtest;
import dev.weft.tables.traffic.TrafficHistory;
import dev.weft.tables.traffic.TrafficReader;
import dev.weft.tables.traffic.TrafficValues;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code weft forecast}. */
@Command(name = "forecast", description = "Backtest the traffic forecaster on a file, beside two naive forecasts.")
public final class ForecastCommand implements Runnable {
    @Parameters(
            paramLabel = "TRAFFIC",
            description = "CSV with the columns minute (or time) and requests, and rows at a regular step."
                    + " - is standard input.")
    private Path file;

    @Option(
            names = "--out",
            paramLabel = "OUT.csv",
            description = "Write the p50 and p95 of each row after the first day, 10, 60 and 360 minutes ahead.")
    private @Nullable Path outFile;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            defaultValue = "UTC",
            description = "The service's, for a file with dates, such as Europe/London. Default: ${DEFAULT-VALUE}.")
    private String zone;

    @Option(
            names = "--values",
            paramLabel = "KIND",
            description = "What the file's values are, if its heading does not say: ${COMPLETION-CANDIDATES}.")
    private @Nullable TrafficValues values;

    @Mixin
    private Output output;

    private record Report(int rows, List<TrafficScore> scores) {}

    @Override
    public void run() {
        ZoneId timeZone = TimeZoneOption.named(zone);
        Optional<OutputFile> out = Optional.ofNullable(outFile).map(path -> new OutputFile("forecasts", path));
        out.ifPresent(to -> to.checkIsNot(file, "the traffic itself"));
        try {
            TrafficHistory traffic = TrafficReader.read(file, timeZone, values);
            // The scores are shares, so only the written forecasts depend on the scale.
            if (out.isPresent()) {
                traffic.checkScaleKnown();
            }
            var backtest = new Backtest(
                    traffic.rows().stream().collect(Collectors.toMap(TrafficRow::time, TrafficRow::requests)),
                    traffic.dated() ? timeZone : ZoneOffset.UTC);
            if (backtest.predictions().isEmpty()) {
                throw new BadInputException("the first day is for learning, and there is no row after it");
            }
            out.ifPresent(to -> to.write(csv -> write(backtest, traffic, csv)));
            var report = new Report(
                    traffic.rows().size(),
                    backtest.scores().stream().map(ForecastCommand::shown).toList());
            output.print(report, people -> print(report, people));
        } catch (BadInputException refusal) {
            throw CommandException.badFile(file, refusal);
        }
    }

    private static void write(Backtest backtest, TrafficHistory traffic, Writer csv) throws IOException {
        csv.write("minute,horizon_minutes,p50,p95\n");
        for (Backtest.RowForecast made : backtest.predictions()) {
            csv.write(String.format(
                    Locale.ROOT,
                    "%d,%d,%.1f,%.1f\n",
                    traffic.minute(made.time()),
                    made.horizon().toMinutes(),
                    made.p50(),
                    made.p95()));
        }
    }

    private static TrafficScore shown(Backtest.HorizonScore score) {
        return TrafficScore.of(
                score.horizon(),
                score.rows(),
                score.error(),
                score.sameAsNowError(),
                score.sameAsYesterdayError(),
                score.coverage());
    }

    private static void print(Report report, PrintWriter out) {
        if (report.scores().isEmpty()) {
            out.println("Nothing to score: the last rows have no requests.");
            return;
        }
        out.printf(
                Locale.ROOT,
                "Error, as a share of the requests, over the last %,d of %,d rows (7 days at most; zeros left out)%n",
                report.scores().get(0).rows(),
                report.rows());
        var table =
                new Table().row("AHEAD", "WEFT", "SAME AS NOW", "SAME AS YESTERDAY", "OVER THE BETTER", "P95 COVERS");
        for (TrafficScore score : report.scores()) {
            double naive = Math.min(score.sameAsNowError(), score.sameAsYesterdayError());
            table.row(
                    score.horizonMinutes() + " min",
                    percent(score.error()),
                    percent(score.sameAsNowError()),
                    percent(score.sameAsYesterdayError()),
                    naive == 0 ? "-" : String.format(Locale.ROOT, "%.2f", score.error() / naive),
                    percent(score.p95Coverage()));
        }
        table.print(out);
    }

    private static String percent(double share) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * share);
    }
}
