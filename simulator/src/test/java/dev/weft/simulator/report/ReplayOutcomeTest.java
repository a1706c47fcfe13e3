package dev.weft.simulator.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.forecasting.hours.Ending;
import dev.weft.simulator.replay.Cluster;
import dev.weft.simulator.trace.Trace;
import dev.weft.simulator.trace.TraceJob;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReplayOutcomeTest {
    private static final List<TraceJob> JOBS = List.of(
            new TraceJob("narrow", 0, 5400, 1, "", "", "", "", Ending.SUCCEEDED),
            new TraceJob("wide", 1800, 3600, 12, "", "", "", "", Ending.SUCCEEDED));

    private final ReplayOutcome actual = ReplayOutcome.actual(
                    new Trace(JOBS, Map.of("narrow", 0L, "wide", 3600L), null, List.of(), List.of()),
                    new Cluster(2, 8, 0))
            .orElseThrow();

    @Test
    void theRealWaitsAreScoredLikeAReplay() {
        assertThat(actual.score().meanDelayHours()).isEqualTo(0.25);
        assertThat(actual.score().multiHostMeanDelayHours()).isEqualTo(0.5);
        assertThat(actual.percentDelayedOver(60)).isEqualTo(50);
        assertThat(actual.delaysByWidth()).containsOnlyKeys(1, 16);
    }

    @Test
    void aTimelineAveragesEachStep() {
        assertThat(actual.gpusInUse().peak()).isEqualTo(13);
        assertThat(actual.gpusInUse().means(0, 7200, 2)).containsExactly(1, 12.5);
        assertThat(actual.jobsWaiting().means(0, 7200, 2)).containsExactly(0.5, 0);
    }
}
