package dev.weft.offline.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.json.Json;
import dev.weft.offline.Terminal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class BenchCommandTest {
    private final Terminal terminal = new Terminal();

    @Test
    void jsonListsEachScenariosTimesInOrder() {
        assertThat(bench("../examples/scenarios/scale.json --size 12x5 --seconds 0.01 --json"))
                .isZero();

        JsonNode rows = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(rows).extracting(row -> row.get("scenario").asString()).containsExactly("scale", "12x5");
        assertThat(rows).allSatisfy(row -> {
            assertThat(row.get("medianMicros").doubleValue())
                    .isPositive()
                    .isLessThanOrEqualTo(row.get("p99Micros").doubleValue());
            assertThat(row.get("objective").doubleValue())
                    .isPositive()
                    .isLessThanOrEqualTo(row.get("linearBound").doubleValue());
        });
    }

    @Test
    void aLiveCycleIsTimedAndScoredAsThePolicyLive() {
        String file = "../examples/scenarios/training-heavy.json";
        var planned = new Terminal();
        planned.weft("plan", file, "--policy", "live", "--json");

        assertThat(bench("--live " + file + " --size 32x50 --seconds 0.01 --json"))
                .isZero();

        JsonNode rows = Json.MAPPER.readTree(terminal.out.toString());
        assertThat(rows).hasSize(2).allMatch(row -> row.get("medianMicros").doubleValue() > 0);
        assertThat(rows.get(0).get("objective"))
                .isEqualTo(Json.MAPPER.readTree(planned.out.toString()).get("objective"));
    }

    @Test
    void peopleSeeMillisecondsAndTheShareOfTheBound() {
        assertThat(bench("--size 8x1 --seconds 0.01 --cpu-time")).isZero();

        assertThat(terminal.out.toString()).containsPattern("8x1 +[\\d.]+ ms +[\\d.]+ ms .*%");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --json                   | give scenario files or --size
            --size 8x1 --quality 1   | or else --quality
            --live --quality 1       | cannot go with --quality
            missing.json             | missing.json
            --size 8                 | not GPUSxJOBS
            --size 0x5               | 1 to 16384 GPUs
            --size 8x1 --seconds NaN | --seconds must be above 0
            --quality 0              | --quality must be from 1
            """)
    void aMistakeIsNamed(String arguments, String message) {
        assertThat(bench(arguments)).isEqualTo(2);
        assertThat(terminal.err.toString()).contains(message);
        assertThat(terminal.out.toString()).isEmpty();
    }

    private int bench(String arguments) {
        return terminal.weft("bench", arguments.split(" "));
    }
}
