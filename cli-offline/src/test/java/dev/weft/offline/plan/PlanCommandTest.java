package dev.weft.offline.plan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.json.Json;
import dev.weft.offline.Terminal;
import dev.weft.optimizer.FullPlanner;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;
import tools.jackson.databind.JsonNode;

class PlanCommandTest {
    private static final String EXAMPLE = "../examples/scenarios/training-heavy.json";
    private static final String PEAK_BEHIND_A_RUNNING_JOB = """
            {"hosts": [4], "steps": 2, "stepMinutes": 60, "decay": 1, "shortfallWeight": 8,
             "services": [{"id": "chat", "minGpus": 1, "maxGpus": 4, "maxSwap": 3, "demand": [1, 4]}],
             "jobs": [{"id": "old", "priority": 5, "gpuHours": 2, "minGpus": 2, "maxGpus": 2, "running": [0, 1]}]}
            """;

    private final Terminal terminal = new Terminal();

    @TempDir
    private Path folder;

    @Test
    void jsonHasTheGridAndTheFiveScores() {
        assertThat(terminal.weft("plan", EXAMPLE, "--policy", "fifo", "--json")).isZero();

        JsonNode reply = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(reply.propertyNames()).contains("value", "shortfall", "completed");
        assertThat(reply.get("utilization").doubleValue()).isEqualTo(53.65);
        assertThat(reply.get("objective").doubleValue()).isEqualTo(201.71);
        assertThat(reply.get("grid")).hasSize(24);
        assertThat(reply.get("grid").get(0).toString()).startsWith("[\"training-7\",\"training-7\",null,\"chat\"");
    }

    @Test
    void peopleSeeBothGridsAndBothScoresOnOnePage() {
        assertThat(terminal.weft("plan", EXAMPLE)).isZero();

        assertThat(terminal.out.toString())
                .containsPattern("FIFO +Weft \\(fast\\)")
                .containsPattern("objective +201.71 +\\d+")
                .contains("chat (service)");
        assertThat(terminal.out.toString().replaceAll("\u001b\\[[\\d;]*m", "").lines())
                .allMatch(line -> line.length() <= 100);
    }

    @Test
    void liveIsPrintedAsAnyOtherPolicyAndIsRepeatable() {
        assertThat(terminal.weft("plan", EXAMPLE, "--policy", "live", "--json")).isZero();

        JsonNode reply = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(reply.get("policy").asString()).isEqualTo("live");
        assertThat(reply.get("objective").doubleValue()).isBetween(0.9 * 690.25, 690.25);
        assertThat(reply.get("grid")).hasSize(24);
        assertThat(reply.get("leftOut"))
                .isNotEmpty()
                .allMatch(job -> job.hasNonNull("code") && job.hasNonNull("message"));
        var again = new Terminal();
        again.weft("plan", EXAMPLE, "--policy", "live", "--json");
        assertThat(again.out.toString()).isEqualTo(terminal.out.toString());
    }

    @Test
    void liveRefusesAScenarioThatHasNoLegalGridAsFastDoes() throws IOException {
        String file = write(PEAK_BEHIND_A_RUNNING_JOB.replace("\"minGpus\": 1", "\"minGpus\": 3"));
        var fast = new Terminal();
        assertThat(fast.weft("plan", file)).isEqualTo(2);

        assertThat(terminal.weft("plan", file, "--policy", "live")).isEqualTo(2);

        assertThat(terminal.err.toString()).hasLineCount(1).isEqualTo(fast.err.toString());
    }

    @Test
    void whereFifoIsUndefinedFastStillPlans() throws IOException {
        String file = write(PEAK_BEHIND_A_RUNNING_JOB);

        assertThat(terminal.weft("plan", file)).isZero();
        assertThat(terminal.out.toString()).contains("No comparison").containsPattern("shortfall +0");
        assertThat(terminal.weft("plan", file, "--policy", "fifo")).isEqualTo(2);
        assertThat(terminal.err.toString()).contains("FIFO is undefined");
    }

    @Test
    void aBadScenarioGetsOnePrintableLine() throws IOException {
        String file = write(PEAK_BEHIND_A_RUNNING_JOB.replace("\"old\", \"priority\": 5", "\"o\\u001bld\""));

        assertThat(terminal.weft("plan", file, "--json")).isEqualTo(2);
        assertThat(terminal.err.toString().lines())
                .containsExactly("weft: " + file + ": job 'o?ld': priority is missing");
        assertThat(terminal.out.toString()).isEmpty();
    }

    /** Fast falls 1% short on the second. */
    @ParameterizedTest
    @CsvSource({"realtime-contention, 237.34", "training-heavy, 690.25"})
    void fullReachesTheOptimumAndProvesIt(String scenario, double optimum) {
        assumeTrue(FullPlanner.unavailable().isEmpty());
        String file = "../examples/scenarios/" + scenario + ".json";

        assertThat(terminal.weft("plan", file, "--policy", "full", "--time-limit", "2m", "--json"))
                .isZero();

        JsonNode reply = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(reply.get("objective").doubleValue()).isEqualTo(optimum);
        assertThat(reply.get("bound").doubleValue()).isEqualTo(optimum);
        assertThat(reply.get("optimal").booleanValue()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --policy full --time-limit 0     | is not a time above 0
            --policy full --time-limit soon  | such as 30s or 2m
            --policy full --time-limit 99d   | up to a day
            --time-limit 5                   | is for --policy full
            --svg no/such/folder.svg         | a folder that exists
            --svg .                          | it is a folder
            """)
    void aBadOptionIsRefusedBeforeAnySearch(String options, String complaint) {
        assertThat(terminal.weft("plan", (EXAMPLE + " " + options).split(" "))).isEqualTo(2);
        assertThat(terminal.err.toString()).contains(complaint);
    }

    @Test
    void thePictureNeverOverwritesTheScenario() throws IOException {
        String file = write(PEAK_BEHIND_A_RUNNING_JOB);

        assertThat(terminal.weft("plan", file, "--svg", file)).isEqualTo(2);
        assertThat(Path.of(file)).hasContent(PEAK_BEHIND_A_RUNNING_JOB);
    }

    @Test
    void thePictureHasBothGridsAndANameStaysTextInIt() throws Exception {
        String file =
                write(Files.readString(Path.of(EXAMPLE)).replace("training-6", "<script>\\\"&%s\\u0000\\uffff\\ud800"));
        Path svg = folder.resolve("grids.svg");

        assertThat(terminal.weft("plan", file, "--svg", svg.toString())).isZero();

        Element picture = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(svg.toFile())
                .getDocumentElement();
        assertThat(picture.getTextContent()).contains("FIFO", "202", "Weft (fast)", "<script>\"&%s???: priority 9");
        assertThat(picture.getElementsByTagName("script").getLength()).isZero();
    }

    @Test
    void compareGivesEveryPolicyAndRacesTheSolver() throws IOException {
        assumeTrue(FullPlanner.unavailable().isEmpty());
        String noFifo = write(PEAK_BEHIND_A_RUNNING_JOB);

        assertThat(terminal.weft("compare", EXAMPLE, noFifo, "--time-limit", "2m", "--json"))
                .isZero();

        JsonNode rows = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(rows.at("/0/fifo/value").doubleValue()).isEqualTo(201.71);
        assertThat(rows.at("/0/fifoMean/value").doubleValue()).isCloseTo(255.4, withinPercentage(10));
        assertThat(rows.at("/0/fast/value").doubleValue()).isBetween(600.0, 690.25);
        assertThat(rows.at("/0/full/value").doubleValue()).isEqualTo(690.25);
        assertThat(rows.at("/0/bound").doubleValue()).isEqualTo(690.25);
        assertThat(rows.at("/0/optimal").booleanValue()).isTrue();
        assertThat(rows.get(1).propertyNames()).contains("bound").doesNotContain("fifo", "race");

        assertThat(terminal.weft("compare", noFifo, "--race")).isZero();
        assertThat(terminal.out.toString()).containsPattern("scenario +10.00 +[\\d.]+ ms +\\d+ ms");
    }

    /** In a JVM of its own, on a class path with no native library, as on a platform that has none. */
    @Test
    void whereOrToolsCannotLoadFullSaysSoAndTheRestWorks() throws Exception {
        Process full = withoutNatives("plan", EXAMPLE, "--policy", "full");
        Process compare = withoutNatives("compare", EXAMPLE);

        assertThat(full.inputReader().lines())
                .singleElement(STRING)
                .startsWith("weft: full mode is unavailable: OR-Tools cannot load");
        assertThat(full.waitFor()).isEqualTo(1);
        assertThat(compare.inputReader().lines()).anyMatch(line -> line.matches("training-heavy .* 201.71 .*%.* - +-"));
        assertThat(compare.waitFor()).isZero();
    }

    private static Process withoutNatives(String... args) throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("ortools-linux"))
                .collect(joining(File.pathSeparator));
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        Stream<String> jvm =
                Stream.of(java.toString(), "-XX:TieredStopAtLevel=1", "-cp", classPath, Terminal.class.getName());
        ProcessBuilder builder =
                new ProcessBuilder(Stream.concat(jvm, Stream.of(args)).toList()).redirectErrorStream(true);
        builder.environment().clear();
        return builder.start();
    }

    private String write(String json) throws IOException {
        return Files.writeString(folder.resolve("scenario.json"), json).toString();
    }
}
