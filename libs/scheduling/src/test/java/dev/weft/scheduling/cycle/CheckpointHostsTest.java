package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.draining;
import static dev.weft.scheduling.cycle.TestCluster.host;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.jobs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.CheckpointHosts;
import dev.weft.scheduling.pool.Run;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Jobs that only some hosts can resume. */
class CheckpointHostsTest {
    private static CheckpointHosts anyOf(String... hosts) {
        return CheckpointHosts.anyOf(Set.of(hosts));
    }

    @Test
    void aJobWaitsForItsHostBesideIdleOnesWhichOthersTake() {
        var cluster = hosts(2, 2)
                .with(job("long", 2).minutes(60), 1, 0)
                .submit(job("saved", 2).spot().minutes(10).resuming(anyOf("h1")));
        assertThat(cluster.reason("saved"))
                .startsWith("CHECKPOINT_HOSTS: needs 2 GPUs; its checkpoint can be read only on h1; 0 of 2 free")
                .contains("long");
        assertThat(cluster.expectedWait("saved").orElseThrow().toMinutes()).isBetween(59L, 61L);

        assertThat(cluster.submit(job("later", 2).spot()).gpusOf("later")).containsExactly(0, 1);
        assertThat(cluster.end("long").gpusOf("saved")).containsExactly(2, 3);
    }

    @Test
    void itCollectsTheGpusOfItsHostThoughSmallJobsKeepComing() {
        var cluster = hosts(2, 2)
                .with(job("other", 2), 0, 0)
                .with(job("first", 1).minutes(5), 1, 0)
                .with(job("second", 1).minutes(10), 1, 1)
                .submit(job("saved", 2).resuming(anyOf("h1")))
                .pass(Duration.ofMinutes(1))
                .submit(jobs("small", 4, 1, each -> each.minutes(100, 600)));
        assertThat(cluster.end("first").running()).containsExactly("other", "second");
        assertThat(cluster.end("second").gpusOf("saved")).containsExactly(2, 3);
    }

    @Test
    void thePlanKeepsNoOtherHostIdleForIt() {
        var cluster = hosts(2, 2)
                .with(job("long", 2).minutes(600), 1, 0)
                .with(job("short", 1).minutes(10), 0, 0)
                .submit(
                        job("saved", 2).priority(9).minutes(30).resuming(anyOf("h1")),
                        job("small", 1).priority(1).minutes(120));
        assertThat(cluster.gpusOf("small")).containsExactly(1);
        assertThat(cluster.pool.planned().plan())
                .noneMatch(start -> start.job().value().equals("saved"));
    }

    @Test
    void itPreemptsOnlyOnItsOwnHost() {
        var cluster = hosts(2, 2)
                .with(job("cheap", 2).spot().priority(1), 0, 0)
                .with(job("dear", 2).spot().priority(2), 1, 0)
                .submit(job("saved", 2).resuming(anyOf("h1")));
        assertThat(cluster.stops).containsExactly("dear");
        assertThat(cluster.exit("dear").gpusOf("saved")).containsExactly(2, 3);
    }

    @Test
    void aJobIsMovedOnlyToAHostThatCanReadItsCheckpoint() {
        assertThat(fragmented(anyOf("h0", "h1")).settle().gpusOf("saved")).containsExactly(3);
        assertThat(fragmented(anyOf("h0")).stops).isEmpty();
    }

    private static TestCluster fragmented(CheckpointHosts readers) {
        return hosts(2, 2)
                .with(job("saved", 1).spot().resuming(readers), 0, 0)
                .with(job("firm", 1), 1, 0)
                .submit(job("wide", 2).spot());
    }

    @Test
    void aPlaceThatWasPromisedIsGivenUpIfTheCheckpointTurnsOutToBeElsewhere() {
        var cluster = fragmented(anyOf("h0", "h1"));
        assertThat(cluster.stops).containsExactly("saved");
        cluster.change(new Change.JobQueued(
                job("saved", 1).spot().resuming(anyOf("h0")).at(cluster.now)));
        assertThat(cluster.running()).containsExactlyInAnyOrder("firm", "wide");
    }

    @Test
    void aPlaceThatWasPromisedIsGivenUpIfTheJobHasComeToAvoidItsHost() {
        var cluster = fragmented(anyOf("h0", "h1"));
        cluster.change(
                new Change.JobQueued(job("saved", 1).spot().avoiding("h1").at(cluster.now)));
        assertThat(cluster.running()).containsExactlyInAnyOrder("firm", "wide");
    }

    @Test
    void whileItsHostIsOutOfUseItHoldsNothingAndItsOwnerIsToldWhatToDo() {
        var cluster = hosts(2, 2)
                .with(job("saved", 2).spot().resuming(anyOf("h1")), 1, 0)
                .change(draining(1, 2, Instant.EPOCH))
                .settle();
        assertThat(cluster.reason("saved")).contains("only on h1", "h1 (2 GPUs) is drained", "cancel it");
        cluster.change(host(1, 2, 0b11, false));
        assertThat(cluster.reason("saved")).contains("is unreachable", "delete the hosts");
        assertThat(cluster.expectedWait("saved")).isEmpty();
        assertThat(cluster.pool.planned().claims()).isEmpty();
        assertThat(cluster.change(host(1, 2, 0b11, true)).gpusOf("saved")).containsExactly(2, 3);
    }

    @Test
    void aJobWhoseFolderNoHostHasRunsNowhere() {
        var cluster = hosts(2).submit(job("saved", 1).resuming(CheckpointHosts.lastSeenOn(List.of("h0"))));
        assertThat(cluster.reason("saved")).contains("it saved on h0", "no host able to run it has now", "cancel it");
    }

    @Test
    void aWideJobGetsEachHostThatARankSavedOnAndAnyOthers() {
        var cluster = hosts(2, 2, 2, 2)
                .with(job("small", 1).minutes(30), 3, 0)
                .submit(job("saved", 4).resuming(CheckpointHosts.eachOf(Set.of("h3"))));
        assertThat(cluster.reason("saved")).contains("checkpoints tie it to h3", "small");
        assertThat(cluster.expectedWait("saved").orElseThrow().toMinutes()).isBetween(29L, 31L);
        assertThat(cluster.end("small").gpusOf("saved")).hasSize(4).contains(6, 7);
    }

    @Test
    void inRandomPoolsEveryJobRunsAndOnlyWhereItCanResume() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            var cluster = hosts(4, 4, 4, 4);
            for (int step = 0; step < 30 || !cluster.running().isEmpty(); step++) {
                if (step < 30 && random.nextInt(3) > 0) {
                    cluster.submit(randomJob("job" + step, random));
                } else if (!cluster.running().isEmpty()) {
                    cluster.pass(Duration.ofMinutes(random.nextInt(30))).settle();
                    cluster.end(cluster.running()
                            .get(random.nextInt(cluster.running().size())));
                }
                for (Run run : cluster.settle().pool.inventory().runs()) {
                    CheckpointHosts tied = run.job().needs().checkpoint();
                    List<String> names = run.block().parts().stream()
                            .map(part -> "h" + part.host())
                            .toList();
                    if (tied != null && tied.needsEach()) {
                        assertThat(names).as("seed " + seed).containsAll(tied.readers());
                    } else if (tied != null) {
                        assertThat(names).as("seed " + seed).isSubsetOf(tied.readers());
                    }
                }
            }
            assertThat(cluster.waiting()).as("seed " + seed).isEmpty();
        }
    }

    private static TestCluster.Request randomJob(String id, Random random) {
        int width = 1 << random.nextInt(4);
        var job = job(id, width).priority(1 + random.nextInt(9)).minutes(5 + random.nextInt(120));
        job = random.nextBoolean() ? job.spot() : job;
        String host = "h" + random.nextInt(4);
        return random.nextBoolean()
                ? job
                : job.resuming(width > 4 ? CheckpointHosts.eachOf(Set.of(host)) : anyOf(host));
    }
}
