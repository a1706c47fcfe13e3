package dev.weft.scheduling.cycle;

import static dev.weft.scheduling.cycle.TestCluster.cpuJob;
import static dev.weft.scheduling.cycle.TestCluster.fraction;
import static dev.weft.scheduling.cycle.TestCluster.hosts;
import static dev.weft.scheduling.cycle.TestCluster.job;
import static dev.weft.scheduling.cycle.TestCluster.resources;
import static dev.weft.scheduling.cycle.TestCluster.sized;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.scheduling.outlook.Projection;
import dev.weft.scheduling.pool.Change;
import dev.weft.scheduling.pool.Host;
import dev.weft.scheduling.pool.Inventory;
import dev.weft.scheduling.pool.Job;
import dev.weft.scheduling.pool.Queue;
import dev.weft.scheduling.pool.Resources;
import dev.weft.scheduling.pool.Run;
import dev.weft.scheduling.pool.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Random events in pools with CPU jobs, named cores and memory, fractions and scattered blocks. */
@Tag("slow")
class SharedHostsPropertiesTest {
    private static final int CAP = 4;

    @Property(tries = 40, seed = "5", shrinking = ShrinkingMode.OFF)
    void nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(@ForAll long seed) {
        var random = new Random(seed);
        List<Host> hosts = IntStream.range(0, 1 + random.nextInt(3))
                .mapToObj(id -> sized(
                        id,
                        random.nextInt(4) == 0 ? 0 : 1 + random.nextInt(8),
                        2 + random.nextInt(15),
                        4 + random.nextInt(29)))
                .toList();
        var cluster = hosts().queue("q0", random.nextInt(3), CAP, 2)
                .change(new Change.QueueChanged(new Queue(
                        "q1",
                        random.nextInt(3),
                        100,
                        3,
                        1,
                        Duration.ofMinutes(30L * random.nextInt(2)),
                        random.nextBoolean())))
                .change(new Change.PoolRulesChanged(0, random.nextBoolean()));
        hosts.forEach(cluster::change);
        for (int event = 0; event < 60; event++) {
            disturb(cluster, hosts, "j" + event, random);
            assertNothingIsOverfilled(cluster);
            assertThat(cluster.waiting())
                    .allSatisfy(id -> assertThat(cluster.reason(id))
                            .as(() -> id + " under " + cluster.pool.planned())
                            .isNotEqualTo("none"));
            if (random.nextInt(3) > 0) {
                IntStream.range(0, 6)
                        .forEach(round ->
                                cluster.settle().end(cluster.recalled()).settle());
                assertThat(Scheduler.decide(cluster.pool)).allMatch(Change.Planned.class::isInstance);
            }
        }
        assertThat(cluster.stops).allMatch(id -> id.endsWith("spot"));
        Projection projection = cluster.projection();
        cluster.pool
                .backlog()
                .byArrival()
                .forEach(place -> projection
                        .start(place, true)
                        .ifPresent(start -> assertThat(start.expected()).isBetween(cluster.now, start.latest())));

        List.of("q0", "q1")
                .forEach(queue -> cluster.queue(queue, 0, 100, 1).change(new Change.ServiceRemoved("chat" + queue)));
        hosts.forEach(cluster::change);
        while (!cluster.running().isEmpty()) {
            cluster.end(cluster.running().get(0));
            assertNothingIsOverfilled(cluster);
        }
        assertThat(cluster.waiting())
                .allSatisfy(id -> assertThat(cluster.reason(id)).matches("(TOO_WIDE|NO_SUITABLE_HOST).*"));
    }

    @Example
    void aFractionDoesNotJoinAGpuThatAServiceLacksUnderItsCap() {
        nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(63_402);
    }

    @Example
    void aJobThatFitsBesideAnotherQueuesClaimStarts() {
        nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(4_137_849);
    }

    @Example
    void aPromiseThatNeedsNothingToStopIsKeptInItsOwnCycle() {
        nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(305);
    }

    @Example
    void smallSpotJobsDoNotTakeTurnsInTheRoomThatWasMadeForAnother() {
        nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(261);
    }

    @Example
    void aGpuCountsOnceWhenAFractionStartsAwayFromItsPromise() {
        nothingIsOverfilledAndEveryJobThatFitsStartsInTheEnd(584);
    }

    private static void assertNothingIsOverfilled(TestCluster cluster) {
        Inventory inventory = cluster.pool.inventory();
        Map<Integer, List<Job>> byGpu = new HashMap<>();
        for (Run run : inventory.runs()) {
            inventory
                    .sizes()
                    .numbers(run.block())
                    .forEach(gpu ->
                            byGpu.computeIfAbsent(gpu, any -> new ArrayList<>()).add(run.job()));
        }
        for (List<Job> jobs : byGpu.values()) {
            assertThat(jobs.stream()
                            .mapToLong(job -> Math.round(job.needs().gpuFraction() * 100))
                            .sum())
                    .isLessThanOrEqualTo(100);
            assertThat(jobs.stream()
                            .map(job -> Objects.requireNonNullElse(
                                    job.needs().serviceOwner(), job.owner().user()))
                            .distinct())
                    .hasSize(1);
        }
        assertThat(cluster.pool.queueUsage().held("q0"))
                .isEqualTo(byGpu.values().stream()
                        .filter(jobs -> jobs.get(0).queue().equals("q0"))
                        .count())
                .isLessThanOrEqualTo(cluster.pool.queue("q0").maxGpus());
        for (Host host : inventory.hosts()) {
            List<Job> jobs = inventory.runsOn(host.id()).stream().map(Run::job).toList();
            Resources named = jobs.stream().map(job -> job.needs().resources()).reduce(Resources.NONE, Resources::plus);
            boolean smallJob = jobs.stream()
                    .anyMatch(job -> job.isCpuOnly()
                            && resources(1, 2).covers(job.needs().resources()));
            assertThat(host.resources()
                            .plus(smallJob ? resources(1, 2) : Resources.NONE)
                            .covers(named))
                    .as("%s holds %s", host, named)
                    .isTrue();
        }
    }

    private static void disturb(TestCluster cluster, List<Host> hosts, String id, Random random) {
        Host host = hosts.get(random.nextInt(hosts.size()));
        String queue = "q" + random.nextInt(2);
        switch (random.nextInt(14)) {
            case 0 ->
                cluster.change(new Host(
                        host.id(),
                        host.name(),
                        host.gpus(),
                        host.resources(),
                        host.usable() & ~(1L << random.nextInt(32)),
                        random.nextInt(4) > 0,
                        Set.of(),
                        random.nextInt(4) > 0 ? null : cluster.now.plusSeconds(random.nextInt(10_000))));
            case 1 -> cluster.pass(Duration.ofMinutes(random.nextInt(300)));
            case 2, 3, 4 ->
                cluster.end(cluster.running().stream()
                        .skip(random.nextInt(3))
                        .limit(1)
                        .toArray(String[]::new));
            case 5 ->
                cluster.change(new Change.ServiceChanged(new Service(
                        "chat" + queue,
                        queue,
                        1,
                        IntStream.range(0, 3)
                                .mapToObj(step -> new Service.Need(
                                        cluster.now.plusSeconds(step * 5000L), random.nextInt(4), random.nextInt(2)))
                                .toList(),
                        random.nextInt(2) * 0.02,
                        100,
                        false,
                        0.4)));
            case 6 ->
                cluster.submit(fraction(id, 0.4).in(queue).of("chat" + queue).ownedBy("u0"));
            default ->
                cluster.submit(IntStream.rangeClosed(0, random.nextInt(2))
                        .mapToObj(i -> anyJob(id + "-" + i, random))
                        .toArray(TestCluster.Request[]::new));
        }
    }

    private static TestCluster.Request anyJob(String name, Random random) {
        boolean spot = random.nextInt(3) == 0;
        String id = spot ? name + "spot" : name;
        Resources named =
                resources(random.nextInt(2) * random.nextInt(9), (long) random.nextInt(2) * random.nextInt(17));
        TestCluster.Request job = switch (random.nextInt(10)) {
            case 0 -> cpuJob(id, 1, 2);
            case 1, 2 -> cpuJob(id, 1 + random.nextInt(6), 1 + random.nextInt(12));
            case 3, 4 -> fraction(id, (1 + random.nextInt(7)) / 10.0);
            case 5 -> job(id, 1).using(0.25, named);
            case 6, 7 -> job(id, 1 + random.nextInt(4)).using(1, named);
            case 8 -> job(id, 1 + random.nextInt(10));
            default -> random.nextBoolean() ? job(id, 1, 4) : job(id, 1).exclusive();
        };
        if (random.nextBoolean()) {
            job.minutes(1 + random.nextInt(300));
        }
        if (random.nextInt(3) == 0) {
            job.limitMinutes(1 + random.nextInt(100));
        }
        return (spot ? job.spot() : job)
                .priority(1 + random.nextInt(3))
                .in("q" + random.nextInt(2))
                .by("u" + random.nextInt(2));
    }
}
