package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.JobId;
import dev.weft.scheduling.pool.Promise;
import dev.weft.scheduling.pool.StoredSchedulerState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DependentJobsTest {
    private static final TestCluster.Request SECOND = job("second", 8).priority(8);

    private static TestCluster chain(int firstsGpus) {
        return hosts(8).submit(job("first", firstsGpus).priority(8).minutes(60, 90))
                .hold(SECOND, "first")
                .submit(job("low", 1).priority(2).limitMinutes(12 * 60));
    }

    @ParameterizedTest
    @CsvSource({"8", "2"})
    void stageTwoFollowsStageOneThoughItsReleaseComesLater(int firstsGpus) {
        var cluster = chain(firstsGpus).pass(Duration.ofHours(1)).end("first").pass(Duration.ofSeconds(1));
        assertThat(cluster.running()).isEmpty();

        assertThat(cluster.submit(SECOND).starts).containsExactly("first", "second");
    }

    @Test
    void aCancelledStageFreesItsGpusAtOnce() {
        assertThat(chain(8).end("first").end("second").running()).containsExactly("low");
    }

    @Test
    void gpusAreNotKeptForLongForAReleaseThatDoesNotCome() {
        assertThat(chain(8).end("first").pass(Duration.ofSeconds(31)).running()).containsExactly("low");
    }

    @Test
    void aHeldJobHoldsBackNoJobOfItsOwnPriority() {
        assertThat(chain(2).submit(job("peer", 1).priority(8)).running()).contains("peer");
    }

    @Test
    void aHeldJobIsExpectedWhereItWillBeReleased() {
        var cluster = chain(8);

        assertThat(cluster.expectedWait("second")).contains(Duration.ofHours(1));
        assertThat(cluster.start("second").orElseThrow().latest())
                .as("the long job of low priority is behind it")
                .isBefore(cluster.now.plus(Duration.ofHours(3)));
    }

    @Test
    void aJobThatWaitsForATimeIsExpectedThenAndItsSuccessorAfterIt() {
        var cluster = hosts(8).hold(job("night", 8).minutes(60, 60), Duration.ofHours(10))
                .hold(SECOND, "night");

        assertThat(cluster.running()).isEmpty();
        assertThat(cluster.expectedWait("night")).contains(Duration.ofHours(10));
        assertThat(cluster.start("night").orElseThrow().latest())
                .isBefore(cluster.now.plus(Duration.ofMinutes(10 * 60 + 5)));
        assertThat(cluster.expectedWait("second")).contains(Duration.ofHours(11));
    }

    @Test
    void onlyJobsThatEndInTimeBorrowTheGpusOfAJobThatWaitsForATime() {
        var cluster = hosts(8).hold(SECOND, Duration.ofHours(1))
                .submit(
                        job("long", 1).priority(2).minutes(600, 700),
                        job("short", 2).priority(2).limitMinutes(30));

        assertThat(cluster.running()).containsExactly("short");
    }

    @Test
    void aJobForNextWeekNeitherTakesTheClaimNorDelaysOthersExpectedStarts() {
        var cluster = hosts(8).hold(SECOND, Duration.ofDays(7))
                .submit(job("running", 4).minutes(60, 90))
                .submit(job("wide", 8).minutes(60, 90))
                .submit(job("narrow", 1).priority(2).minutes(600, 700));

        assertThat(cluster.running()).containsExactly("running");
        assertThat(cluster.start("wide").orElseThrow().latest()).isBefore(cluster.now.plus(Duration.ofDays(1)));
    }

    @Test
    void stageTwoReusesStageOnesRoomUnderACap() {
        var cluster = hosts(8, 8)
                .queue("default", 0, 16, 1)
                .submit(job("first", 8).priority(8).minutes(600, 900))
                .hold(SECOND, "first");

        assertThat(cluster.submit(job("low", 1)).running()).containsExactly("first", "low");
    }

    @Test
    void aStoredPromiseIsDroppedIfItsJobHasMoreToWaitFor() {
        var cluster = hosts(8).submit(job("running", 8), job("queued", 8)).hold(SECOND, "queued");
        Block host = Block.of(new Block.Part(0, 0xFF));
        cluster.pool.restore(new StoredSchedulerState(
                List.of(), List.of(new Promise(new JobId("second"), host, 8)), Map.of(), null, null, null));

        assertThat(cluster.end("running").running()).containsExactly("queued");
    }
}
