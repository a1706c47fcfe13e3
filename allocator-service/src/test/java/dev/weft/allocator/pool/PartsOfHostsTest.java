package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weft.contracts.api.GridView;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostReport;
import dev.weft.contracts.bus.Message;
import dev.weft.contracts.bus.PoolRules;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** CPU jobs, fractions, and GPUs that are not consecutive. */
class PartsOfHostsTest {
    private static final long GIB = 1L << 30;
    private static final int SPARE = 30000;

    private final TestPool pool = new TestPool();

    private TestHost host(String name, int gpus, int cpus) {
        TestHost host = pool.addHost(name, gpus);
        host.capacity = new HostCapacity(cpus, 4L * cpus * GIB, SPARE);
        return host.apply().apply();
    }

    private List<Integer> ports(String host) {
        return pool.set(host).attempts().stream()
                .map(work -> work.rendezvous().port())
                .toList();
    }

    @Test
    void aHostWithoutGpusRunsCpuJobsUntilItsCoresAreTaken() {
        TestHost cpu = host("cpu", 0, 8);
        pool.submit("a", "'gpus': 0, 'cpus': 6").submit("b", "'gpus': 0, 'cpus': 4");
        cpu.apply();

        assertThat(Message.among(pool.sent, HostRegistered.class))
                .last()
                .extracting(HostRegistered::capacity)
                .isEqualTo(cpu.capacity);
        assertThat(pool.set("cpu").attempts())
                .singleElement()
                .extracting(Assignment::gpus)
                .isEqualTo(List.of());
        assertThat(pool.live("b").reason().message()).contains("cores");
        assertThat(pool.host("cpu").capacity()).isEqualTo(new HostView.Capacity(8, 6, 32 * GIB, 6 * GIB));
        assertThat(pool.host("cpu").cpuJobs()).containsExactly("a");
        assertThat(pool.grid().jobs()).isEmpty();
        assertThat(pool.grid().cpuJobs())
                .extracting(GridView.CpuJob::id, GridView.CpuJob::host)
                .containsExactly(tuple("a", "cpu"), tuple("b", null));

        pool.takeOver();
        cpu.apply();
        assertThat(pool.assigned("cpu")).containsExactly("a");

        pool.pass(Duration.ofSeconds(1799));
        cpu.end("a", Outcome.SUCCEEDED, 0);
        assertThat(pool.assigned("cpu")).containsExactly("b");
        assertThat(pool.status("a").gpuHours()).as("what the estimator learns").isEqualTo(0.5);
    }

    @Test
    void aFaultyHostWithoutGpusGetsNoWork() {
        TestHost cpu = host("cpu", 0, 8);
        pool.submit("a", "'gpus': 0");
        cpu.failLaunch("a", HostReport.Blame.HOST, "the disk is full");
        pool.submit("b", "'gpus': 0");

        assertThat(pool.host("cpu").state()).isEqualTo(HostView.State.FAULTY);
        assertThat(pool.assigned("cpu")).isEmpty();
    }

    @Test
    void aCpuJobThatItsOnlyHostRefusesFailsAndDoesNotWaitForEver() {
        TestHost cpu = host("cpu", 0, 8);
        pool.submit("a", "'gpus': 0");
        cpu.failLaunch("a", HostReport.Blame.HOST_SETUP, "no such user");
        cpu.failLaunch("a", HostReport.Blame.HOST_SETUP, "no such user");

        assertThat(pool.state("a")).isEqualTo(JobState.FAILED);
    }

    @Test
    void fractionsOfOneUserShareAGpuAndEachHasAPortOfItsOwn() {
        TestHost host = host("h", 1, 8);
        pool.submit("a", "'gpuFraction': 0.25").submitAs("other", "theirs", "'gpuFraction': 0.25");
        host.apply();
        pool.cancel("theirs").submit("b", "'gpuFraction': 0.5").takeOver();
        host.apply();

        assertThat(pool.status("theirs").attempts()).isEmpty();
        assertThat(pool.assigned("h")).containsExactly("a", "b");
        assertThat(ports("h")).doesNotHaveDuplicates().allMatch(port -> port >= SPARE);
        assertThat(pool.host("h").gpus().get(0).fractions())
                .containsExactlyInAnyOrder(new HostView.Fraction("a", 0.25), new HostView.Fraction("b", 0.5));
        assertThat(pool.grid().jobs()).extracting(GridView.Job::gpuFraction).containsExactlyInAnyOrder(0.25, 0.5);
    }

    @Test
    void anOldExecutorGetsNoJobThatItWouldRunWrongly() {
        TestHost host = pool.addHost("h", 8);
        pool.submit("cpu", "'gpus': 0")
                .submit("part", "'gpuFraction': 0.5")
                .submit("limit", "'memory': '1G'")
                .submit("plain", 1);

        assertThat(pool.assigned("h")).containsExactly("plain");
        assertThat(pool.live("limit").reason().message()).contains("upgraded executor");

        host.capacity = new HostCapacity(64, 256 * GIB, SPARE);
        host.apply();
        assertThat(pool.assigned("h")).containsExactly("cpu", "limit", "part", "plain");
    }

    @Test
    void aJobWaitsWhenAHostHasMoreCoresThanSparePorts() {
        TestHost host = host("h", 0, 512);
        for (int job = 0; job <= HostCapacity.SPARE_PORTS; job++) {
            pool.pool.submit(pool.submission("j" + job, "'gpus': 0"));
        }
        pool.cycle().cycle();
        host.apply();

        assertThat(ports("h")).hasSize(HostCapacity.SPARE_PORTS).doesNotHaveDuplicates();
        assertThat(pool.live("j256").reason().message()).contains("spare port");

        host.end("j0", Outcome.SUCCEEDED, 0);
        assertThat(pool.assigned("h")).contains("j256");
        assertThat(ports("h")).doesNotHaveDuplicates();
    }

    @Test
    void aRestoredStackTakesUpCpuJobsAndFractionsThatStartedAfterItsBackup() {
        TestHost host = host("h", 1, 8);
        pool.submit("whole", "'cpus': 8")
                .submit("a", "'gpuFraction': 0.5")
                .submit("b", "'gpuFraction': 0.5")
                .submit("cpu", "'gpus': 0, 'cpus': 2");
        host.apply();
        Runnable restore = pool.backUp();
        host.end("whole", Outcome.SUCCEEDED, 0);
        host.apply().end("a", Outcome.SUCCEEDED, 0);
        List<String> before = pool.assigned("h");
        host.apply();

        restore.run();
        host.sendHistory();
        pool.confirmRestore();

        assertThat(pool.state("a")).isEqualTo(JobState.SUCCEEDED);
        assertThat(pool.assigned("h")).isEqualTo(before).contains("b", "cpu");
        assertThat(List.of(pool.latest("b").number(), pool.latest("cpu").number()))
                .containsOnly(1);
    }

    @Test
    void aPoolThatIsNotContiguousStartsAJobOnScatteredGpus() {
        TestHost host = host("h", 4, 8);
        List.of("a", "b", "c", "d").forEach(id -> pool.submit(id, 1));
        host.apply();
        for (Assignment work : pool.set("h").attempts()) {
            if (List.of("h0", "h2").containsAll(work.gpus())) {
                host.end(work.id().jobId(), Outcome.SUCCEEDED, 0);
            }
        }
        assertThat(pool.submit("pair", 2).state("pair")).isEqualTo(JobState.QUEUED);

        pool.pool.apply(new PoolRules("p", 1, false, 0, List.of(), false));

        assertThat(pool.cycle().takeOver().latest("pair").gpus()).containsExactly("h0", "h2");
    }

    @Test
    void storedRulesThatDoNotMentionItAreContiguous() {
        String stored = """
                {"kind": "pool_rules", "pool": "p", "revision": 1, "deleted": false, "largeJobHosts": 0, "queues": []}""";

        assertThat(Json.read(stored, PoolRules.class).contiguous()).isTrue();
    }
}
