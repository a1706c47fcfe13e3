package dev.weft.executor.space;

import static dev.weft.executor.space.Volume.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.executor.space.UsageHistory.Growth;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On a huge disk, whose reserve is 1 GiB. All figures are MiB. */
class UsageHistoryTest {
    private static final AttemptId TRAINING = new AttemptId("training", 1);
    private static final AttemptId OTHER = new AttemptId("other", 1);

    private final UsageHistory history = new UsageHistory();

    private Optional<AttemptId> survey(long free, long byTraining, long byOther) {
        return survey(free, byTraining, byOther, free);
    }

    private Optional<AttemptId> survey(long freeAtStart, long byTraining, long byOther, long freeAtEnd) {
        history.add(new UsageHistory.DiskUsageSample(
                freeAtStart * MIB,
                Map.of(TRAINING, new Growth(byTraining * MIB, 0, 0), OTHER, new Growth(0, byOther * MIB, 0)),
                freeAtEnd * MIB));
        return history.culprit(1024 * MIB).map(UsageHistory.BlamedAttempt::id);
    }

    @Test
    void theJobThatTakesTheLastFreeSpaceIsBlamedAndNotTheOneWithTheLargestCheckpoint() {
        assertThat(survey(5_000_000, 0, 0)).isEmpty();
        assertThat(survey(3000, 4_997_000, 0)).isEmpty();
        assertThat(survey(0, 4_997_010, 2990)).contains(OTHER);
    }

    @Test
    void aJobThatFillsTheDiskWhileItIsBeingMeasuredIsBlamed() {
        assertThat(survey(5000, 0, 0)).isEmpty();
        assertThat(survey(4000, 5000, 0, 0)).isEmpty();
        assertThat(survey(0, 5000, 0)).contains(TRAINING);
    }

    @ParameterizedTest
    @CsvSource({"3000, 0, true", "2000, 1000, true", "1400, 1600, false", "0, 3000, false"})
    void aSaveIsTheCauseOnlyIfMostOfTheSpaceWentIntoIt(long saved, long elsewhere, boolean bySaving) {
        survey(3000, 0, 0);
        history.add(new UsageHistory.DiskUsageSample(
                0, Map.of(TRAINING, new Growth(saved * MIB, elsewhere * MIB, saved * MIB)), 0));
        assertThat(history.culprit(1024 * MIB).map(UsageHistory.BlamedAttempt::bySaving))
                .contains(bySaving);
    }

    @Test
    void noJobIsBlamedForWhatAnotherProgramWrote() {
        assertThat(survey(50_000, 0, 0)).isEmpty();
        assertThat(survey(0, 2000, 1)).isEmpty();
    }

    @Test
    void aSlowWriterIsStoppedAtTheReserve() {
        for (long free = 4000; free >= 1024; free--) {
            assertThat(survey(free, 4000 - free, 0)).isEmpty();
        }
        assertThat(survey(1023, 2977, 0)).contains(TRAINING);
    }

    @Test
    void onADiskThatOthersHaveNearlyFilledAJobMayWriteUntilItHasTakenHalfOfTheRest() {
        assertThat(survey(400, 0, 0)).isEmpty();
        assertThat(survey(300, 100, 0)).isEmpty();
        assertThat(survey(190, 210, 0)).contains(TRAINING);
    }
}
