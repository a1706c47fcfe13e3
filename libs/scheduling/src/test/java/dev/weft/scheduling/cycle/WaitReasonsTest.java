package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WaitReasonsTest {
    @Test
    void theReasonChangesWithItsCause() {
        var cluster = hosts().submit(job("four", 4));
        assertThat(cluster.reason("four")).isEqualTo("NO_HOSTS: the pool has no hosts yet");

        cluster.change(Host.healthy(0, "h0", 3));
        assertThat(cluster.reason("four"))
                .isEqualTo(
                        "TOO_WIDE: needs 4 GPUs; that must be on one host or whole hosts, and the pool has 3, and at most 3 on a host");

        cluster.change(TestCluster.host(1, 8, 0xFF, false));
        assertThat(cluster.reason("four"))
                .isEqualTo("HOSTS_DOWN: needs 4 GPUs; 3 are free, and h1 (8 GPUs) is unreachable");

        cluster.submit(job("a", 3), job("b", 6).priority(9), job("large", 8).priority(8))
                .change(Host.healthy(1, "h1", 8));
        assertThat(cluster.reason("four"))
                .isEqualTo(
                        "HOSTS_FULL: needs 4 GPUs; 2 of 11 free; the next such block is held by b; large is waiting with a claim");

        cluster.end("a", "large");
        assertThat(cluster.reason("four"))
                .isEqualTo(
                        "FRAGMENTED: needs 4 GPUs; 5 are free, but at most 3 together; it has claimed 4 on h1, and waits for b to end");

        assertThat(cluster.end("b").reason("four")).isEqualTo("none");
    }

    @Test
    void aJobHeldBackByAClaimNamesTheClaimant() {
        var cluster = hosts(8).submit(job("running", 2)).submit(job("large", 8)).submit(job("small", 1));
        assertThat(cluster.reason("small"))
                .isEqualTo(
                        "CLAIMED: needs 1 GPU; 6 of the 6 free are kept for large, which has claimed 8 on h0; a spot job could borrow them");
    }

    @Test
    void aCapAndAServiceAreReasonsOfTheirOwn() {
        var cluster = hosts(8).queue("a", 0, 4, 1)
                .submit(job("running", 3).in("a"))
                .submit(job("two", 2).in("a"));
        assertThat(cluster.reason("two")).isEqualTo("QUEUE_CAP: needs 2 GPUs; queue a holds 3 of its cap of 4");

        cluster.change(TestCluster.service(1, Instant.EPOCH.plus(Duration.ofHours(3)), 4, 0))
                .queue("a", 0, 8, 1);
        assertThat(cluster.reason("two"))
                .isEqualTo(
                        "SERVICE_PEAK: needs 2 GPUs; in 3 h the pool's 8 must leave 4 for service chat, and on-demand jobs may then still hold 3; a spot job could borrow them, or one with a timeLimit of 2 h");

        assertThat(cluster.change(new Change.ServiceRemoved("chat")).running()).contains("two");
    }

    @Test
    void aJobWaitsForAHostThatCanRunIt() {
        var cluster = hosts(8).submit(job("image", 1).needing("container").avoiding("h1"));
        assertThat(cluster.reason("image"))
                .isEqualTo(
                        "NO_SUITABLE_HOST: needs 1 GPU; the pool has too few hosts that run container jobs and are not h1");

        Stream.of(1, 2)
                .forEach(id -> cluster.change(
                        new Host(id, "h" + id, 8, Resources.UNLIMITED, 0xFF, true, Set.of("container"), null)));
        assertThat(cluster.gpusOf("image")).containsExactly(16);
    }

    @Test
    void aMultiHostJobCountsWholeHosts() {
        var spread = hosts(8, 8, 8)
                .submit(job("a", 7))
                .submit(job("b", 1))
                .submit(job("c", 1))
                .end("a")
                .submit(job("wide", 16));
        assertThat(spread.reason("wide"))
                .startsWith("FRAGMENTED: needs 16 GPUs; 22 are free, but only 8 as whole hosts");
    }

    /** Three guarantees that fall due at different times, and a service that rises twice. */
    private static TestCluster crowded() {
        var cluster = hosts(8, 8, 8, 8);
        List.of(1, 2, 3)
                .forEach(number -> cluster.change(new Change.QueueChanged(
                        new Queue("q" + number, 2 * number, 32, 32, 1, Duration.ofHours(number), true))));
        List<Service.Need> needs = Stream.of(new int[] {0, 2}, new int[] {9, 16}, new int[] {12, 22})
                .map(need -> new Service.Need(Instant.EPOCH.plus(Duration.ofHours(need[0])), need[1], 0))
                .toList();
        return cluster.change(new Change.ServiceChanged(new Service("chat", "default", 1, needs, 0, 1000, false)));
    }

    @Test
    void theAdvisedTimeLimitIsTrueAndTheSameForTwins() {
        var cluster = crowded().submit(job("a", 8), job("b", 8).minutes(30).limitMinutes(600));

        assertThat(cluster.reason("a")).endsWith("timeLimit of 8 h");
        assertThat(cluster.reason("b")).endsWith("timeLimit of 8 h");
        cluster.pass(Duration.ofMinutes(5)).submit(job("advised", 8).limitMinutes(8 * 60));
        assertThat(cluster.running()).containsExactly("advised");
    }

    @Test
    void theLargestCauseComesFirst() {
        assertThat(crowded().submit(job("a", 8)).reason("a"))
                .startsWith("SERVICE_PEAK")
                .contains(
                        "in 9 h the pool's 32 must leave 16 for service chat, 6 for the guarantee of queue q3, 4 for the guarantee of queue q2, 2 for other services and guarantees;");
    }
}
