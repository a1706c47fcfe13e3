package dev.weft.offline.forecast;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import dev.weft.offline.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ForecastCommandTest {
    private static final Path TRAFFIC = Path.of("../examples/traffic.csv");

    private final Terminal terminal = new Terminal();

    @TempDir
    Path folder;

    @Test
    void everyRowAfterTheFirstDayIsForecastAtThreeDistances() throws IOException {
        List<String> lines = forecasts(TRAFFIC);

        assertThat(lines).hasSize(1 + 3 * 3 * 144).startsWith("minute,horizon_minutes,p50,p95");
        assertThat(lines.subList(1, 5))
                .map(line -> line.replaceFirst("(,[\\d.]+){2}$", ""))
                .containsExactly("1440,10", "1440,60", "1440,360", "1450,10");
        assertThat(terminal.out.toString())
                .containsPattern("SAME AS NOW +SAME AS YESTERDAY.*\n10 min .*\n60 min .*\n360 min ");
    }

    @Test
    void aRowChangesOnlyTheForecastsThatMayKnowIt() throws IOException {
        List<String> rows = new ArrayList<>(Files.readAllLines(TRAFFIC));
        rows.set(301, "3000,50000");
        List<String> changed = new ArrayList<>(forecasts(Files.write(folder.resolve("changed.csv"), rows)));
        changed.removeAll(forecasts(TRAFFIC));

        assertThat(changed.stream()
                        .map(line -> line.split(",", -1))
                        .mapToInt(cells -> Integer.parseInt(cells[0]) - Integer.parseInt(cells[1]))
                        .min())
                .hasValue(3000);
    }

    @Test
    void jsonHasTheScoresAndSixHoursAheadBeatsBothNaiveForecasts() {
        assertThat(forecast(TRAFFIC.toString(), "--json")).isZero();

        var score = Json.MAPPER.readTree(terminal.out.toString()).at("/scores/2");
        assertThat(score.path("rows").asInt()).isEqualTo(3 * 144 - 4);
        assertThat(score.path("error").asDouble())
                .isLessThan(score.path("sameAsNowError").asDouble())
                .isLessThan(score.path("sameAsYesterdayError").asDouble());
    }

    @Test
    void aMonitoringExportIsScoredAsItIsButItsForecastsNeedTheUnit() throws IOException {
        List<String> lines = new ArrayList<>(List.of("timestamp,value"));
        for (int minute = 0; minute < 2 * 1440; minute += 5) {
            lines.add((1_790_000_400 + 60 * minute) + "," + (2.5 + Math.sin(minute * Math.PI / 720)));
        }
        String export = Files.write(folder.resolve("export.csv"), lines).toString();
        String out = folder.resolve("out.csv").toString();

        assertThat(forecast(export, "--json")).isZero();
        assertThat(Json.MAPPER.readTree(terminal.out.toString()).path("rows").asInt())
                .isEqualTo(2 * 144);
        assertThat(forecast(export, "--out", out)).isEqualTo(2);
        assertThat(terminal.err.toString()).contains("counts or rates", "--values");
        assertThat(forecast(export, "--out", out, "--values", "per-second")).isZero();
    }

    @Test
    void lessThanADayIsRefused() throws IOException {
        Path brief = Files.writeString(folder.resolve("brief.csv"), "minute,requests\n0,5\n10,6\n");

        assertThat(forecast(brief.toString())).isEqualTo(2);
        assertThat(terminal.err.toString()).contains("the first day is for learning");
    }

    private List<String> forecasts(Path traffic) throws IOException {
        Path csv = folder.resolve("out.csv");
        assertThat(forecast(traffic.toString(), "--out", csv.toString())).isZero();
        return Files.readAllLines(csv);
    }

    private int forecast(String... arguments) {
        return terminal.weft("forecast", arguments);
    }
}
