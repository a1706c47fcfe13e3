package dev.weft.client.jobs;

import dev.weft.client.api.Api;
import dev.weft.client.command.ClientCommand;
import dev.weft.client.command.DisplayFormat;
import dev.weft.client.command.Endpoint;
import dev.weft.client.console.Output;
import dev.weft.client.console.Table;
import dev.weft.contracts.api.ForecastsView;
import dev.weft.contracts.services.TrafficForecast;
import dev.weft.contracts.services.TrafficScore;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

@Command(name = "forecasts", description = "Show how accurate the stack's forecasts have been.")
public final class ForecastsCommand extends ClientCommand {
    @Mixin
    private Output output;

    @Override
    protected int run(Endpoint stack) {
        JsonNode reply = stack.api().jobs().forecasts();
        output.print(reply, out -> {
            ForecastsView forecasts = Api.read(reply, ForecastsView.class);
            jobs(forecasts).print(out);
            if (!forecasts.services().isEmpty()) {
                out.println();
                services(forecasts).print(out);
            }
        });
        return ExitCode.OK;
    }

    private static Table jobs(ForecastsView forecasts) {
        Table table = new Table().row("TYPE", "JOBS SCORED", "MEDIAN ERROR", "WITHIN P90");
        for (ForecastsView.Jobs type : forecasts.jobs()) {
            table.row(type.type().wireName(), type.samples(), percent(type.medianError()), percent(type.p90Coverage()));
        }
        return table;
    }

    private static Table services(ForecastsView forecasts) {
        Table table = new Table().row("SERVICE", "LOAD", "PEAK P50", "PEAK P95", "ERROR AN HOUR AHEAD", "WITHIN P95");
        for (TrafficForecast service : forecasts.services()) {
            Optional<TrafficScore> score = service.scores().stream()
                    .filter(scored -> scored.horizonMinutes() == 60)
                    .findFirst();
            table.row(
                    service.service(),
                    service.load().wireName(),
                    peak(service.p50()),
                    peak(service.p95()),
                    percent(score.map(TrafficScore::error).orElse(null)),
                    percent(score.map(TrafficScore::p95Coverage).orElse(null)));
        }
        return table;
    }

    private static String peak(List<Double> curve) {
        return curve.isEmpty() ? DisplayFormat.NONE : String.format(Locale.ROOT, "%.1f", Collections.max(curve));
    }

    private static String percent(@Nullable Double share) {
        return share == null ? DisplayFormat.NONE : Math.round(100 * share) + "%";
    }
}
