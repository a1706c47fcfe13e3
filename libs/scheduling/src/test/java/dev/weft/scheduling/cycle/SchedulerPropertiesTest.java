package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.pool.Block;
import dev.weft.scheduling.pool.BlockFinder;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.GpuSet;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.JobOwner;
import dev.weft.scheduling.pool.PlannedStart;
import dev.weft.scheduling.pool.PoolState;
import dev.weft.scheduling.pool.PreemptionClass;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Service;
import dev.weft.scheduling.pool.WaitingLine;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

@Tag("slow")
class SchedulerPropertiesTest {
    private static final int CAP = 6;
    private static final int USER_CAP = 5;

    @Property(tries = 300, seed = "3", shrinking = ShrinkingMode.OFF)
    void everyEventSettlesWithinTheRulesAndEachJobThatWaitsHasAReason(@ForAll long seed) {
        runRandomEvents(seed, false);
    }

    @Property(tries = 100, seed = "4", shrinking = ShrinkingMode.OFF)
    void theSameHoldsWhereHalfOfTheJobsHaveDeadlines(@ForAll long seed) {
        runRandomEvents(seed, true);
    }

    private static void runRandomEvents(long seed, boolean deadlines) {
        var random = new Random(seed);
        int[] sizes = random.ints(1 + random.nextInt(4), 1, 9).toArray();
        var cluster = hosts(sizes)
                .queue("q0", random.nextInt(3), CAP, 2)
                .change(new Change.QueueChanged(new Queue(
                        "q1",
                        random.nextInt(7),
                        100,
                        100,
                        1,
                        Duration.ofMinutes(15L * random.nextInt(2)),
                        random.nextBoolean())));
        cluster.change(new Change.PoolRulesChanged(random.nextInt(2), true));
        cluster.change(new Change.QueueChanged(new Queue("q2", 0, 100, USER_CAP, 1, Duration.ZERO, true)));

        for (int event = 0; event < 60; event++) {
            disturb(cluster, sizes, "j" + event, random, deadlines);
            if (deadlines) {
                // A cycle's own starts can make a job urgent, which only the next cycle acts on.
                cluster.pass(Duration.ZERO).pass(Duration.ZERO);
            }
            assertThat(cluster.waiting())
                    .allSatisfy(id -> assertThat(cluster.reason(id))
                            .as(() -> id + " under " + cluster.pool.planned())
                            .isNotEqualTo("none"));
            if (random.nextInt(3) > 0) {
                IntStream.range(0, 12)
                        .forEach(round -> cluster.pass(Duration.ZERO)
                                .settle()
                                .end(cluster.recalled())
                                .settle());
                assertThat(Scheduler.decide(cluster.pool)).allMatch(Change.Planned.class::isInstance);
                assertNoStartWasMissed(cluster);
            }

            assertThat(cluster.running().stream().flatMap(id -> cluster.gpusOf(id).stream()))
                    .doesNotHaveDuplicates();
            assertThat(cluster.pool.queueUsage().held("q0")).isLessThanOrEqualTo(CAP);
            assertThat(cluster.pool.userUsage().held(new JobOwner("q2", "u0"))).isLessThanOrEqualTo(USER_CAP);
            assertThat(cluster.stops).allMatch(id -> id.endsWith("spot"));
        }

        assertThat(cluster.projection().stays())
                .hasSizeGreaterThanOrEqualTo(cluster.running().size());
        cluster.queue("q0", 0, 100, 1)
                .queue("q1", 0, 100, 1)
                .queue("q2", 0, 100, 1)
                .change(new Change.PoolRulesChanged(0, true));
        IntStream.range(0, 3).forEach(queue -> cluster.change(new Change.ServiceRemoved("chat" + queue)));
        IntStream.range(0, sizes.length).forEach(host -> cluster.change(Host.healthy(host, "h" + host, sizes[host])));
        while (!cluster.running().isEmpty()) {
            cluster.end(cluster.running().get(0));
        }
        assertThat(cluster.waiting())
                .allSatisfy(id -> assertThat(cluster.reason(id)).startsWith("TOO_WIDE"));
    }

    @Example
    void aClaimantThatOnlyAServiceKeepsOutKeepsNoRoomUnderItsCap() {
        everyEventSettlesWithinTheRulesAndEachJobThatWaitsHasAReason(16_314_583_794_317L);
    }

    /** By the hosts and the runs alone: a job waits beside a free block only while something is kept, capped or planned. */
    private static void assertNoStartWasMissed(TestCluster cluster) {
        PoolState pool = cluster.pool;
        var free = new GpuSet(pool.inventory().sizes());
        pool.inventory().hosts().forEach(host -> free.add(host.working(cluster.now)));
        pool.inventory().runs().forEach(run -> free.remove(run.block()));
        pool.planned().promises().forEach(promise -> free.remove(promise.block()));
        for (WaitingLine.Place place : pool.backlog().byArrival()) {
            Job job = place.job();
            boolean hasBlock = IntStream.of(job.gpus().widths())
                    .anyMatch(width -> new BlockFinder(
                                    pool.inventory().sizes(), width, job.needs().exclusive())
                            .fits(free));
            String reason = hasBlock ? cluster.reason(job.id().value()) : "";
            if (hasBlock && !reason.matches("DEADLINE.*|YIELDING.*|.* to finish in time;.*")) {
                assertThat(reason)
                        .matches(
                                job.preemptionClass() == PreemptionClass.REPLICA
                                        ? "(QUEUE_CAP|GUARANTEED|MAKING_ROOM).*"
                                        : job.preemptionClass().isSpot()
                                                ? "(QUEUE_CAP|USER_CAP|PLANNED|MAKING_ROOM).*"
                                                : "(QUEUE_CAP|USER_CAP|PLANNED|SERVICE_PEAK|GUARANTEED|CLAIMED|DRAINING|LARGE_JOB_HOSTS|MAKING_ROOM).*");
            }
        }
        if (pool.inventory().runs().isEmpty() && pool.services().isEmpty()) {
            assertThat(cluster.waiting())
                    .as("in an idle pool")
                    .noneMatch(id -> cluster.reason(id).startsWith("PLANNED"));
        }
        if (pool.inventory().runs().isEmpty()
                && pool.services().isEmpty()
                && pool.planned().promises().isEmpty()) {
            assertThat(cluster.waiting())
                    .as("in an idle pool")
                    .noneMatch(id -> cluster.reason(id).matches("DEADLINE.*|YIELDING.*"));
        }
        if (pool.inventory().runs().stream().allMatch(run -> run.job().preemptionClass() == PreemptionClass.REPLICA)
                && pool.planned().plan().stream().noneMatch(PlannedStart::firm)) {
            assertThat(cluster.waiting())
                    .as("with no job to wait for")
                    .noneMatch(id -> cluster.reason(id).matches("CLAIMED.*|.*comes first.*"));
        }
    }

    private static Change anyService(Instant now, Random random) {
        int queue = random.nextInt(3);
        List<Service.Need> needs = IntStream.range(0, 4)
                .mapToObj(step -> new Service.Need(now.plusSeconds(step * 5000L), random.nextInt(4), random.nextInt(2)))
                .toList();
        return new Change.ServiceChanged(new Service(
                "chat" + queue,
                "q" + queue,
                1 + random.nextInt(2),
                needs,
                random.nextInt(2) * 0.02,
                1 + random.nextInt(100),
                false));
    }

    private static void disturb(TestCluster cluster, int[] sizes, String id, Random random, boolean deadlines) {
        int host = random.nextInt(sizes.length);
        int queue = random.nextInt(3);
        switch (random.nextInt(10)) {
            case 8 -> cluster.change(anyService(cluster.now, random));
            case 9 ->
                cluster.submit(job(id + "replica", 1 + random.nextInt(2))
                        .in("q" + queue)
                        .of("chat" + queue));
            case 0 ->
                cluster.change(new Host(
                        host,
                        "h" + host,
                        sizes[host],
                        Resources.UNLIMITED,
                        Block.firstGpus(sizes[host]) & ~(1L << random.nextInt(32)),
                        random.nextInt(4) > 0,
                        Set.of(),
                        random.nextInt(4) > 0 ? null : cluster.now.plusSeconds(random.nextInt(10_000))));
            case 1 -> cluster.pass(Duration.ofMinutes(random.nextInt(1000)));
            case 2, 3 ->
                cluster.end(cluster.running().stream()
                        .skip(random.nextInt(3))
                        .limit(1)
                        .toArray(String[]::new));
            default ->
                cluster.submit(
                        deadlines && random.nextBoolean()
                                ? anyJob(id, random).dueInMinutes(10 << random.nextInt(12))
                                : anyJob(id, random));
        }
    }

    private static TestCluster.Request anyJob(String name, Random random) {
        PreemptionClass preemptionClass = List.of(
                        PreemptionClass.ON_DEMAND, PreemptionClass.SPOT_SAVING, PreemptionClass.SPOT_RESTARTING)
                .get(random.nextInt(3));
        String id = preemptionClass.isSpot() ? name + "spot" : name;
        TestCluster.Request job = switch (random.nextInt(8)) {
            case 0 -> job(id, 1 + random.nextInt(2), 4 + random.nextInt(13));
            case 1 -> job(id, 1 + random.nextInt(2)).exclusive();
            case 2, 3, 4 -> job(id, 1 + random.nextInt(4)).limitMinutes(1 + random.nextInt(100));
            case 5 -> job(id, 1 + random.nextInt(4)).minutes(30, 31 + random.nextInt(300));
            default -> job(id, 1 + random.nextInt(12)).minutes(1 + random.nextInt(3000));
        };
        return job.as(preemptionClass)
                .priority(1 + random.nextInt(3))
                .in("q" + random.nextInt(3))
                .by("u" + random.nextInt(2));
    }
}
