package dev.weft.offline.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import dev.weft.offline.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayCommandTest {
    private static final String TRACE = "../examples/trace.csv";
    private static final String SERVICE = "../examples/traffic.csv:24";
    private static final String SACCT = "../examples/sacct.txt";

    private final Terminal terminal = new Terminal();

    @TempDir
    Path folder;

    private int replay(String... arguments) {
        return terminal.weft("replay", arguments);
    }

    @Test
    void jsonIsAloneOnStandardOutputWhileTheBarRunsOnStandardError() throws IOException {
        Path schedule = folder.resolve("schedule.csv");
        assertThat(replay(TRACE, "--hosts", "4x8", "--json", "--schedule", schedule.toString()))
                .isZero();
        assertThat(Json.MAPPER.readTree(terminal.out.toString()).propertyNames())
                .containsExactly(
                        "jobs",
                        "meanDelayHours",
                        "p99DelayHours",
                        "maxDelayHours",
                        "multiHostMeanDelayHours",
                        "utilization",
                        "p90HeldPercent",
                        "latestStartHeldPercent");
        assertThat(terminal.err.toString()).contains("100%", "300/300 jobs");
        assertThat(Files.readAllLines(schedule)).hasSize(301).startsWith("owner,start_s,end_s,gpus");
    }

    @Test
    void theTablePutsFastBesideTheBaselines() {
        assertThat(replay(TRACE, "--hosts", "4x8")).isZero();
        assertThat(terminal.out.toString())
                .containsPattern("300 jobs on 4x8 GPUs\nPOLICY .*\nfast +\\d.*\nfifo +\\d.*\nbackfill +\\d.*\n\n")
                .containsPattern(
                        "\n[\\d.]+% of the jobs stayed within the p90 .* [\\d.]+% started by their first latestStart.\n$");
    }

    @Test
    void aServiceIsServedBesideTheJobsAndLendsItsTrough() throws IOException {
        Path traffic = Files.write(
                folder.resolve("traffic.csv"),
                Stream.concat(
                                Stream.of("minute,requests"),
                                IntStream.range(0, 144).mapToObj(row -> row * 10 + "," + (100 + 5 * row)))
                        .toList());
        Path trace = Files.write(
                folder.resolve("jobs.csv"),
                Stream.concat(
                                Stream.of("id,submit_s,duration_s,gpus", "late,86400,60,1"),
                                IntStream.range(0, 120).mapToObj(job -> job + ",0,14400,1"))
                        .toList());

        assertThat(replay(trace.toString(), "--hosts", "4x8", "--spot", "100", "--service", traffic + ":24"))
                .isZero();

        assertThat(terminal.out.toString()).startsWith("120 jobs on 4x8 GPUs").contains("SHORTFALL");
        assertThat(percentages("fast"))
                .satisfiesExactly(
                        utilization -> assertThat(utilization)
                                .isGreaterThan(percentages("fifo").get(0) + 15),
                        shortfall -> assertThat(shortfall).isLessThan(0.25),
                        worstHour -> assertThat(worstHour).isLessThan(8));
        assertThat(percentages("fifo")).endsWith(0.0, 0.0);
    }

    @Test
    void aServiceAddsTheBaselineThatReservesEachDaysPeak() throws IOException {
        Path report = folder.resolve("report.html");

        assertThat(replay(
                        TRACE,
                        "--hosts",
                        "8x8",
                        "--service",
                        SERVICE,
                        "--policy",
                        "daily",
                        "--report",
                        report.toString()))
                .isZero();

        assertThat(percentages("daily")).endsWith(0.0, 0.0);
        assertThat(Files.readString(report)).contains("<polyline class=\"daily\"", ".daily {");
    }

    @ParameterizedTest
    @CsvSource({
        "--shortfall-budget=-1, --json, from 0 to 100",
        "--shortfall-budget=101, --json, from 0 to 100",
        "--shortfall-budget=NaN, --json, from 0 to 100",
        "--shortfall-budget=1, --strict, --strict takes no risk"
    })
    void aBadBudgetIsRefusedWithItsCause(String budget, String other, String message) {
        assertThat(replay(TRACE, "--hosts", "8x8", "--service", SERVICE, budget, other))
                .isEqualTo(2);
        assertThat(terminal.err.toString()).hasLineCount(1).contains(message);
    }

    private List<Double> percentages(String policy) {
        String row = terminal.out
                .toString()
                .lines()
                .filter(line -> line.startsWith(policy))
                .findFirst()
                .orElseThrow();
        return Pattern.compile("([\\d.]+)%")
                .matcher(row)
                .results()
                .map(found -> Double.valueOf(found.group(1)))
                .toList();
    }

    @Test
    void aBadServiceIsRefusedWithItsCause() {
        for (String service :
                List.of("traffic.csv", "../examples/traffic.csv:0", "../examples/traffic.csv:32", "none.csv:8")) {
            assertThat(replay(TRACE, "--hosts", "4x8", "--service", service)).isEqualTo(2);
        }
        assertThat(terminal.err.toString()).contains("must be TRAFFIC:PEAK", "leaves no GPU", "none.csv");
    }

    @Test
    void sacctOutputAddsTheRealWaitsAndTheSkippedRows() {
        assertThat(replay(SACCT, "--hosts", "4x8", "--partition", "gpu")).isZero();
        assertThat(terminal.out.toString())
                .containsPattern("\nbackfill +\\d.*\nactual +\\d")
                .containsPattern("\n +6 +a step of a job +first on line 3\n +\\d+ +in another partition");
    }

    @Test
    void withJsonTheSkippedRowsGoToStandardError() {
        assertThat(replay(SACCT, "--hosts", "4x8", "--policy", "backfill", "--json"))
                .isZero();
        assertThat(Json.MAPPER.readTree(terminal.out.toString()).has("jobs")).isTrue();
        assertThat(terminal.err.toString()).contains("a step of a job");
    }

    @Test
    void theReportLoadsNothingAndKeepsTheFilesTextAsText() throws IOException {
        Path trace =
                Files.writeString(folder.resolve("<b>.csv"), "id,submit_s,duration_s,gpus\na,0,60,1\nb,0,<script>,1\n");
        Path report = folder.resolve("report.html");
        assertThat(replay(trace.toString(), "--hosts", "1x8", "--json", "--report", report.toString()))
                .isZero();
        assertThat(Files.readString(report))
                .contains("<h1>Weft replay of &lt;b&gt;.csv</h1>", "&lt;script&gt;", "<polyline class=\"backfill\"")
                .contains("stayed within the p90")
                .doesNotContain("<script", "<b>", "src=", "href=", "url(", "NaN");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --spot      | 101            | --spot must be from 0 to 100
            --deadlines | -1             | --deadlines must be from 0 to 100
            --policy    | daily          | --policy daily reserves a service's peaks, so it needs --service
            --shortfall-budget | 0.5     | --shortfall-budget is a setting of a service, so it needs --service
            --strict    | --json         | --strict is a setting of a service, so it needs --service
            --time-zone | Mars/Olympus   | --time-zone must be a name
            --partition | gpu            | the file names no partition or queue
            --report    | nowhere/r.html | it must be a file in a folder that exists
            """)
    void aBadOptionGetsOneLine(String option, String value, String message) {
        assertThat(replay(TRACE, "--hosts", "4x8", option, value)).isEqualTo(2);
        assertThat(terminal.err.toString()).hasLineCount(1).contains(message);
    }

    @Test
    void deadlinesAreCountedBesideTheBaselinesInJsonAndInTheReport() throws IOException {
        Path report = folder.resolve("report.html");
        assertThat(replay(TRACE, "--hosts", "4x8", "--deadlines", "20", "--json", "--report", report.toString()))
                .isZero();

        var scores = Json.MAPPER.readTree(terminal.out.toString());
        int missed = scores.get("deadlinesMissed").asInt();
        assertThat(scores.get("deadlinesMet").asInt() + missed)
                .isEqualTo(scores.get("deadlines").asInt())
                .isPositive();
        assertThat(scores.get("deadlinesMissedBy").propertyNames()).containsExactly("fast", "fifo", "backfill");
        assertThat(scores.get("deadlinesMissedBy").get("fifo").asInt()).isGreaterThan(missed);
        assertThat(scores.get("otherJobsMeanDelayHours").asDouble()).isPositive();
        assertThat(scores.get("deadlineRiskCalibration")
                        .valueStream()
                        .mapToInt(band -> band.get("jobs").asInt())
                        .sum())
                .isEqualTo(scores.get("deadlines").asInt());
        assertThat(Files.readString(report)).contains("<th>Deadlines met</th>", "<th>Expected to miss</th>");
    }

    @Test
    void theTableHasTheDeadlinesAndTheirRisks() {
        assertThat(replay(TRACE, "--hosts", "4x8", "--deadlines", "20")).isZero();
        assertThat(terminal.out.toString()).contains("about 20% with a deadline", "DEADLINES MET", "EXPECTED TO MISS");
    }

    @Test
    void aClusterThatIsTooSmallGetsOneLine() {
        assertThat(replay(TRACE, "--hosts", "1x8")).isEqualTo(2);
        assertThat(terminal.err.toString()).hasLineCount(1).contains("needs 16 GPUs, and 1x8 has 8");
    }

    @Test
    void theTraceIsNeverOverwrittenByItsSchedule() throws IOException {
        Path copy = Files.copy(Path.of(TRACE), folder.resolve("trace.csv"));
        assertThat(replay(copy.toString(), "--hosts", "4x8", "--schedule", copy.toString()))
                .isEqualTo(2);
        assertThat(copy).hasSameTextualContentAs(Path.of(TRACE));
    }
}
