package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Queue;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class FairSharesTest {
    private static final int NO_CAP = Integer.MAX_VALUE;

    @ParameterizedTest
    @CsvSource({"0", "1", "2"})
    void twoEqualQueuesThatEachWantMostOfAHostTakeTurns(int guaranteed) {
        var cluster = hosts(3).queue("a", guaranteed, NO_CAP, 1).queue("b", guaranteed, NO_CAP, 1);

        assertThat(cluster.submit(job("a", 2).in("a"), job("b", 2).in("b")).running())
                .containsExactly("a");
        assertThat(cluster.end("a").running()).containsExactly("b");
    }

    /** Both queues keep a backlog for days, long enough for the small one's jobs to age. */
    @ParameterizedTest
    @CsvSource({"99, 1, 0.007, 0.014", "99, 2, 0.007, 0.014", "3, 1, 0.24, 0.26", "1, 4, 0.49, 0.51"})
    void endlessQueuesShareByWeight(double weight, int width, double least, double most) {
        var cluster = hosts(8).queue("big", 0, NO_CAP, weight).queue("small", 0, NO_CAP, 1);
        cluster.submit(Stream.of("big", "small")
                .flatMap(queue -> Stream.of(
                        jobs(queue + "-", 200, width, job -> job.in(queue).minutes(10))))
                .toArray(TestCluster.Request[]::new));

        for (int round = 0; round < 500; round++) {
            cluster.pass(Duration.ofMinutes(10));
            for (String id : cluster.running()) {
                String queue = id.substring(0, id.indexOf('-'));
                cluster.submit(job(queue + "-" + cluster.starts.size() + "x", width)
                                .in(queue)
                                .minutes(10))
                        .end(id);
            }
        }

        double share =
                cluster.starts.stream().filter(id -> id.startsWith("small")).count() / (double) cluster.starts.size();
        assertThat(share).isBetween(least, most);
    }

    @Test
    void oneBurstIsSharedOutByWeight() {
        var cluster = hosts(8).queue("a", 0, NO_CAP, 3).submit(job("first", 8).in("c"));
        cluster.submit(jobs("a", 8, 1, job -> job.in("a"))).submit(jobs("b", 8, 1, job -> job.in("b")));

        assertThat(cluster.end("first").running())
                .filteredOn(id -> id.startsWith("a"))
                .hasSize(6);
    }

    @Test
    void aQueueStopsAtItsCapAndOthersCarryOn() {
        var cluster = hosts(8).queue("a", 0, 3, 1)
                .submit(jobs("a", 4, 1, job -> job.in("a")))
                .submit(job("b", 5));

        assertThat(cluster.waiting()).containsExactly("a3");
        assertThat(cluster.end("a0").waiting()).isEmpty();
    }

    @Test
    void aRangeIsNarrowedToTheCap() {
        assertThat(hosts(8).queue("a", 0, 3, 1)
                        .submit(job("range", 1, 8).in("a"))
                        .gpusOf("range"))
                .hasSize(2);
    }

    @Test
    void aWideJobCollectsRoomUnderItsCapWithoutHoldingGpus() {
        var cluster = hosts(8).queue("a", 0, 4, 1)
                .submit(jobs("old", 4, 1, job -> job.in("a")))
                .submit(job("four", 4).in("a"));
        cluster.submit(jobs("new", 4, 1, job -> job.in("a")))
                .end("old0", "old1", "old2")
                .submit(job("other", 3));

        assertThat(cluster.running()).containsExactly("old3", "other");
        assertThat(cluster.end("old3").running()).containsExactly("other", "four");
    }

    @Test
    void aJobOfTheLowestPriorityOutlastsAnEndlessStreamOfTheHighest() {
        var cluster =
                hosts(1).submit(job("high0", 1).priority(10), job("low", 1).priority(1));

        for (int hour = 1; hour < 24 * 7 && !cluster.starts.contains("low"); hour++) {
            cluster.pass(Duration.ofHours(1))
                    .submit(job("high" + hour, 1).priority(10))
                    .end("high" + (hour - 1));
        }

        assertThat(cluster.running()).containsExactly("low");
    }

    @Test
    void eachQueueHasAClaimOfItsOwn() {
        var cluster = hosts(8, 8)
                .submit(job("x", 7), job("y", 7))
                .submit(job("a", 8).in("a"), job("b", 8).in("b"));

        assertThat(cluster.submit(job("small", 1).priority(10)).running()).containsExactly("x", "y");
    }

    @ParameterizedTest
    @CsvSource({"1", "8"})
    void aUserWithFewJobsDoesNotWaitBehindAnothersHundreds(int width) {
        var cluster = hosts(8, 8)
                .queue("default", 0, 8, 1)
                .submit(jobs("ann", 200, width, job -> job.minutes(1, 2)))
                .pass(Duration.ofSeconds(30));
        cluster.submit(jobs("bob", 3, width, job -> job.by("bob")));
        int before = cluster.starts.size();

        assertThat(cluster.reason("ann199")).startsWith("QUEUE_CAP").endsWith("it is user bob's turn next");
        IntStream.range(0, 3)
                .forEach(turn -> cluster.pass(Duration.ofSeconds(5))
                        .end(cluster.running().get(0)));

        assertThat(cluster.starts.subList(before, cluster.starts.size())).containsExactly("bob0", "bob1", "bob2");
    }

    @Test
    void aLongBacklogWinsItsUserNoMoreThanAShare() {
        var cluster = hosts(2).submit(jobs("ann", 400, 1, job -> job.minutes(1)));
        for (int round = 0; round < 200; round++) {
            cluster.submit(job("bob" + round, 1).by("bob").minutes(1)).pass(Duration.ofMinutes(1));
            cluster.end(cluster.running().toArray(String[]::new));
        }

        assertThat(cluster.starts.stream().filter(id -> id.startsWith("bob")).count())
                .isBetween(195L, 200L);
    }

    @Test
    void aBacklogThatIsNotPassedNeverOutranksAnUrgentJob() {
        var cluster = hosts(1).submit(jobs("sweep", 300, 1, job -> job.minutes(1)));
        IntStream.range(0, 200)
                .forEach(round -> cluster.pass(Duration.ofMinutes(1))
                        .end(cluster.running().get(0)));

        cluster.submit(job("urgent", 1).priority(6)).end(cluster.running().get(0));

        assertThat(cluster.running()).containsExactly("urgent");
    }

    @Test
    void aUserStopsAtTheirCapAndOthersCarryOn() {
        var cluster =
                hosts(8).change(new Change.QueueChanged(new Queue("default", 0, NO_CAP, 3, 1, Duration.ZERO, true)));

        cluster.submit(jobs("ann", 4, 1, job -> job)).submit(job("bob", 1, 8).by("bob"));

        assertThat(cluster.gpusOf("bob")).hasSize(2);
        assertThat(cluster.reason("ann3")).isEqualTo("USER_CAP: needs 1 GPU; user ann holds 3 of its cap of 3");
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "1, 2", "1, 8", "8, 1", "8, 8", "4, 2"})
    void twoUsersWithBacklogsShareEvenlyWhateverTheirWidths(int anns, int bobs) {
        var cluster = hosts(8, 8)
                .submit(jobs("ann", 1600 / anns, anns, job -> job.minutes(10, 15)))
                .pass(Duration.ofSeconds(1));
        cluster.submit(jobs("bob", 1600 / bobs, bobs, job -> job.by("bob").minutes(10, 15)));
        IntStream.range(0, 60)
                .forEach(round -> cluster.pass(Duration.ofMinutes(10))
                        .end(cluster.running().toArray(String[]::new)));

        double bob = bobs
                * (double) cluster.starts.stream()
                        .filter(id -> id.startsWith("bob"))
                        .count();
        double ann = anns
                * (double) cluster.starts.stream()
                        .filter(id -> id.startsWith("ann"))
                        .count();
        assertThat(bob / (ann + bob)).isBetween(0.4, 0.6);
    }

    @ParameterizedTest
    @CsvSource({"false", "true"})
    void aWideJobCollectsGpusFromAnotherUsersOlderBacklog(boolean annHasAWideJobToo) {
        var cluster = hosts(8).submit(jobs("ann", 200, 1, job -> job));
        if (annHasAWideJobToo) {
            cluster.submit(job("annsWide", 8));
        }
        cluster.pass(Duration.ofMinutes(1)).submit(job("bob", 8).by("bob"));

        List.copyOf(cluster.running())
                .forEach(id -> cluster.pass(Duration.ofMinutes(1)).end(id));

        assertThat(cluster.running()).containsExactly("bob");
    }

    @Test
    void aJobAtItsUsersCapHoldsBackNoOtherUser() {
        var cluster =
                hosts(8, 8, 8).change(new Change.QueueChanged(new Queue("default", 0, 16, 8, 1, Duration.ZERO, true)));
        cluster.submit(job("running", 8))
                .submit(job("capped", 8).priority(6))
                .submit(job("small", 1).by("cy"));
        assertThat(cluster.running()).containsExactly("running", "small");

        cluster.submit(job("bob", 8).by("bob"))
                .pass(Duration.ofSeconds(1))
                .submit(job("later", 1).by("cy"));

        assertThat(cluster.end("small").running()).containsExactly("running", "bob");
    }

    @Test
    void aRaisedBacklogOfWholeHostJobsLeavesAnotherUserAShare() {
        var cluster = hosts(8, 8).submit(jobs("ann", 200, 8, job -> job.minutes(10, 15)));
        for (int round = 0; round < 80; round++) {
            for (long count = cluster.waiting().stream()
                            .filter(id -> id.startsWith("bob"))
                            .count();
                    count < 2;
                    count++) {
                cluster.submit(job("bob" + round + "-" + count, 8).by("bob").minutes(10, 15));
            }
            cluster.pass(Duration.ofMinutes(10)).end(cluster.running().toArray(String[]::new));
        }

        assertThat(cluster.starts.stream().filter(id -> id.startsWith("bob")).count() / (double) cluster.starts.size())
                .isBetween(0.4, 0.6);
    }
}
