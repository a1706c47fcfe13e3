package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.resources;
import static dev.weft.scheduling.cycle.TestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Host;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CpuJobsTest {
    private static TestCluster.Request[] small(String prefix, int count, String user) {
        return IntStream.range(0, count)
                .mapToObj(i -> cpuJob(prefix + i, 1, 1).by(user))
                .toArray(TestCluster.Request[]::new);
    }

    @Test
    void theyPreferAHostWithoutGpusAndLeaveEachGpuHalfOfItsShare() {
        var cluster = hosts().change(sized(0, 4, 16, 64)).change(sized(1, 0, 4, 64));

        cluster.submit(cpuJob("a", 4, 8), cpuJob("b", 8, 8), cpuJob("c", 1, 8));

        assertThat(cluster.hostOf("a")).isEqualTo(1);
        assertThat(cluster.hostOf("b")).isZero();
        assertThat(cluster.reason("c"))
                .isEqualTo(
                        "HOSTS_FULL: needs 1 core and 8 GiB of memory; no host has room: h0 has 0 cores left beside what its GPUs keep");
        assertThat(cluster.expectedWait("c")).contains(Duration.ofHours(1));
        assertThat(cluster.submit(job("train", 4)).gpusOf("train")).hasSize(4);
    }

    @Test
    void oneSmallJobFitsOnALaptopWhoseGpusAreBusy() {
        var cluster = hosts().change(sized(0, 8, 1, 3)).submit(job("train", 8));

        cluster.submit(cpuJob("a", 1, 2), cpuJob("b", 1, 2), cpuJob("large", 1, 3));

        assertThat(cluster.running()).containsExactly("train", "a");
        assertThat(cluster.reason("large")).startsWith("NO_SUITABLE_HOST").contains("1.5 GiB of memory");
        assertThat(cluster.end("a").running()).containsExactly("train", "b");
    }

    @Test
    void usersTakeTurnsAndPriorityComesFirst() {
        var cluster = hosts().change(sized(0, 0, 2, 64))
                .submit(small("ann", 6, "ann"))
                .submit(small("bob", 2, "bob"));

        cluster.submit(cpuJob("urgent", 1, 1).priority(9))
                .pass(Duration.ofHours(1))
                .end("ann0")
                .end("ann1")
                .end("urgent");

        assertThat(cluster.starts).containsExactly("ann0", "ann1", "urgent", "bob0", "bob1");
    }

    @Test
    void queuesGetCoresByTheirWeights() {
        var cluster = hosts().change(sized(0, 0, 8, 64)).queue("heavy", 0, 8, 3);

        cluster.submit(IntStream.range(0, 16)
                .mapToObj(i -> cpuJob((i < 8 ? "light" : "heavy") + i, 1, 1).in(i < 8 ? "light" : "heavy"))
                .toArray(TestCluster.Request[]::new));

        assertThat(cluster.running())
                .hasSize(8)
                .filteredOn(id -> id.startsWith("heavy"))
                .hasSize(6);
    }

    @Test
    void aLargeRequestCollectsMemoryFromSmallOnes() {
        var cluster = hosts().change(sized(0, 0, 8, 3)).submit(small("first", 3, "ann"));

        cluster.submit(cpuJob("large", 1, 3))
                .submit(small("later", 3, "ann"))
                .end("first0")
                .end("first1");

        assertThat(cluster.reason("later0")).contains("CLAIMED", "kept for large");
        assertThat(cluster.reason("large")).contains("h0 has 2 GiB of memory left");
        assertThat(cluster.end("first2").running()).containsExactly("large");
    }

    @Test
    void aGpuJobThatNamesCoresCollectsThemFromCpuJobs() {
        var cluster = hosts().change(sized(0, 2, 8, 64)).submit(small("first", 4, "ann"));

        cluster.submit(job("train", 1).using(1, resources(7, 0)))
                .submit(small("later", 4, "ann"))
                .end("first0")
                .end("first1");

        assertThat(cluster.reason("train")).contains("needs 1 GPU with 7 cores; 2 are free, but h0 has 6 cores left");
        assertThat(cluster.end("first2").running()).containsExactly("first3", "train");
    }

    @Test
    void aSpotCpuJobGivesWayToOnDemandJobsAndNotToItsPeers() {
        var cluster = hosts().change(sized(0, 1, 8, 64))
                .submit(cpuJob("spot", 4, 1).spot())
                .pass(Duration.ofMinutes(1));

        assertThat(cluster.submit(cpuJob("peer", 4, 1).spot()).stops).isEmpty();
        assertThat(cluster.submit(cpuJob("firm", 4, 1)).settle().running()).containsExactly("firm");
        assertThat(cluster.end("firm").running()).containsExactly("spot");
        cluster.submit(job("train", 1).using(1, resources(8, 0)));
        assertThat(cluster.reason("train")).contains("MAKING_ROOM", "when spot has stopped");
        assertThat(cluster.settle().running()).containsExactly("train");
    }

    @Test
    void aPreemptedGpuJobGivesUpItsMemoryToo() {
        var cluster = hosts().change(sized(0, 2, 8, 64))
                .submit(job("spot", 2).using(1, resources(0, 60)).spot());

        cluster.submit(job("urgent", 2).using(1, resources(0, 60)).priority(9)).settle();

        assertThat(cluster.running()).containsExactly("urgent");
    }

    @Test
    void onlySpotJobsAndShortLimitsStartBeforeADrain() {
        var cluster = hosts().change(
                        new Host(0, "h0", 0, resources(8, 64), 0, true, Set.of(), Instant.EPOCH.plusSeconds(3600)));

        cluster.submit(
                cpuJob("open", 1, 1),
                cpuJob("brief", 1, 1).limitMinutes(30),
                cpuJob("spot", 1, 1).spot());

        assertThat(cluster.running()).containsExactly("brief", "spot");
        assertThat(cluster.reason("open")).startsWith("DRAINING");
        assertThat(cluster.pass(Duration.ofHours(1)).stops).containsExactly("spot");
    }

    @Test
    void anExclusiveJobHasNoCpuJobBesideIt() {
        var cluster = hosts().change(sized(0, 2, 8, 64)).submit(cpuJob("before", 1, 1));

        cluster.submit(job("alone", 1).exclusive()).submit(cpuJob("after", 1, 1));

        assertThat(cluster.running()).containsExactly("before");
        assertThat(cluster.end("before").running()).containsExactly("alone");
    }

    @Test
    void smallJobsInARowCannotKeepTwoHostsFromAnExclusiveJob() {
        var cluster =
                hosts().change(sized(0, 2, 2, 64)).change(sized(1, 2, 2, 64)).submit(small("first", 2, "ann"));

        cluster.submit(job("alone", 4).exclusive())
                .submit(small("later", 4, "ann"))
                .end("first0")
                .end("first1");

        assertThat(cluster.running()).containsExactly("alone");
    }

    @Test
    void theyShareOneGpuHostAndLeaveTheOtherForAnExclusiveJob() {
        var cluster =
                hosts().change(sized(0, 2, 8, 64)).change(sized(1, 2, 8, 64)).submit(small("prepare", 2, "ann"));

        assertThat(cluster.submit(job("alone", 1).exclusive()).running()).contains("alone");
    }

    @Test
    void aGpuJobThatDependsOnACpuJobHasAnExpectedStart() {
        var cluster = hosts().change(sized(0, 2, 8, 64))
                .submit(cpuJob("prepare", 2, 4))
                .hold(job("train", 2), "prepare");

        assertThat(cluster.expectedWait("train")).contains(Duration.ofHours(1));
    }
}
