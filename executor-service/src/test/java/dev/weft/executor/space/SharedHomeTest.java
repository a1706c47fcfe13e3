package dev.weft.executor.space;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import java.time.Instant;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class SharedHomeTest {
    private static final AttemptId DOWNLOAD = new AttemptId("download", 1);
    private static final AttemptId OTHER = new AttemptId("other", 1);

    private final SharedHome home = new SharedHome(5000, second(0));

    private static Instant second(int number) {
        return Instant.ofEpochSecond(number);
    }

    @Test
    void growthAndNewFilesBelongToTheAttemptThatWroteAboutAsMuch() {
        home.measured(5100, second(10), Map.of(DOWNLOAD, OptionalLong.of(1), OTHER, OptionalLong.of(110)));
        home.measured(6100, second(20), Map.of(DOWNLOAD, OptionalLong.of(1010), OTHER, OptionalLong.of(90_000)));

        assertThat(home.growthBy(DOWNLOAD)).isEqualTo(1000);
        assertThat(home.growthBy(OTHER)).isEqualTo(100);
        assertThat(home.wasWrittenBy(DOWNLOAD, second(5))).isFalse();
        assertThat(home.wasWrittenBy(DOWNLOAD, second(15))).isTrue();
    }

    @Test
    void anIdleAttemptIsNotChargedForOneThatAlsoWritesElsewhereOrIsMeasuredLate() {
        home.measured(6000, second(10), Map.of(DOWNLOAD, OptionalLong.of(9000), OTHER, OptionalLong.of(3)));
        home.measured(6500, second(20), Map.of(DOWNLOAD, OptionalLong.of(9000), OTHER, OptionalLong.of(6)));

        assertThat(home.growthBy(DOWNLOAD)).isEqualTo(1500);
    }

    @Test
    void anIdleAttemptIsNotChargedForOneThatHasJustEnded() {
        home.measured(6000, second(10), Map.of(DOWNLOAD, OptionalLong.empty(), OTHER, OptionalLong.of(3)));

        assertThat(home.growthBy(DOWNLOAD)).isEqualTo(1000);
        assertThat(home.growthBy(OTHER)).isZero();
    }
}
