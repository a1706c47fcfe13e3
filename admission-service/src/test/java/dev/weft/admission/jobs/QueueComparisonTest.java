package dev.weft.admission.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.DryRun;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class QueueComparisonTest {
    /** {@code start} is "now", "never", or the seconds that the job would wait. */
    private static DryRun in(String pool, String start) {
        ObjectNode run =
                Json.MAPPER.valueToTree(JobRequest.read(Json.MAPPER.readTree("{\"command\": [\"true\"]}"), pool)
                        .spec());
        run.put("pool", pool);
        if (!start.equals("now")) {
            run.set("reason", Json.MAPPER.valueToTree(Map.of("code", "hosts_full", "message", "full")));
        }
        if (!start.equals("never")) {
            run.put(
                    "expectedStart",
                    Instant.ofEpochSecond(start.equals("now") ? 0 : Long.parseLong(start))
                            .toString());
        }
        return Json.MAPPER.treeToValue(run, DryRun.class);
    }

    @ParameterizedTest
    @CsvSource({
        "now, now, a",
        "1, now, b",
        "now, 0, a",
        "600, 60, b",
        "60, 600, a",
        "62, 60, a",
        "never, 600, b",
        "600, never, a",
        "never, never, a"
    })
    void theEarlierStartWinsAndOfEqualOnesTheFirstNamed(String inA, String inB, String chosen) {
        assertThat(QueueComparison.first(List.of(in("a", inA), in("b", inB))).pool())
                .isEqualTo(chosen);
    }

    @ParameterizedTest
    @CsvSource({"0.9, 0.01, b", "0.05, 0.01, a", "1, 1, a", ", 0.01, a", "0.9, , a"})
    void aLaterStartWinsIfItIsClearlyLikelierToMeetTheDeadline(Double inA, Double inB, String chosen) {
        List<DryRun> runs =
                List.of(in("a", "now").withDeadlineRisk(inA), in("b", "600").withDeadlineRisk(inB));

        assertThat(QueueComparison.first(runs).pool()).isEqualTo(chosen);
    }
}
