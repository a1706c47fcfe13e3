package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.GatewayHeartbeat;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SilenceTest {
    private static final Duration AN_HOUR = Duration.ofHours(1);
    private static final Duration LOST_AFTER = TestPool.SILENCE_LIMITS.lostAfter();

    private final TestPool pool = new TestPool();
    private final Map<String, TestHost> hosts = new TreeMap<>();

    /** Each host runs a job that has its name. */
    private void start(String gateway, String... names) {
        for (String name : names) {
            TestHost host = pool.addHost(name, 1);
            host.gateway = gateway;
            hosts.put(name, host);
            pool.submit(name, 1);
            host.apply();
        }
    }

    /** Time passes, in which only these gateways and hosts are heard. */
    private void pass(Duration time, String... heard) {
        for (long second = 0; second < time.toSeconds(); second++) {
            for (String name : heard) {
                if (hosts.containsKey(name)) {
                    pool.receive(hosts.get(name).report());
                } else {
                    pool.pool.hosts().heartbeat(new GatewayHeartbeat("p", name));
                }
            }
            pool.passSilently(Duration.ofSeconds(1));
        }
    }

    @Test
    void aJoinedHostKeepsItsWorkWhileItsGatewayIsDown() {
        start("gateway", "a");
        pass(AN_HOUR);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.UNREACHABLE);
        assertThat(pool.live("a").reason().message()).contains("its gateway has been out");

        pass(Duration.ofSeconds(5), "gateway", "a");
        assertThat(pool.state("a")).isEqualTo(JobState.RUNNING);
        assertThat(pool.assigned("a")).containsExactly("a");
    }

    @Test
    void aJoinedHostIsLostAfterAWholeSilenceBesideAWorkingGateway() {
        start("gateway", "a");
        pass(LOST_AFTER.minusSeconds(5), "gateway");
        pass(Duration.ofSeconds(30));
        pass(LOST_AFTER.minusSeconds(5), "gateway");
        assertThat(pool.state("a")).isEqualTo(JobState.RUNNING);

        pass(Duration.ofSeconds(10), "gateway");
        assertThat(pool.latest("a").outcome()).isEqualTo(Outcome.LOST);
    }

    @Test
    void oneGatewayDoesNotVouchForAnothersHosts() {
        start("east", "a");
        start("west", "b", "c");
        pass(AN_HOUR, "west", "b", "c");
        assertThat(pool.state("a")).isEqualTo(JobState.RUNNING);
    }

    @Test
    void mostOfAPoolFallingSilentWaitsForEachHostOrAnAdmin() {
        start(null, "a", "b", "c", "d", "e");
        pass(AN_HOUR, "d", "e");
        assertThat(pool.queries().sample().awaitedHosts()).isEqualTo(3);
        assertThat(pool.host("a").reason()).contains("until it returns or an admin deletes it");

        pool.takeOver().order("a", HostOrder.Action.DELETE);
        pass(AN_HOUR, "b", "d", "e");
        assertThat(pool.latest("a").outcome()).isEqualTo(Outcome.LOST);
        assertThat(List.of("b", "c")).allMatch(job -> pool.state(job) == JobState.RUNNING);
        assertThat(pool.queries().sample().awaitedHosts()).isEqualTo(1);
    }

    @Test
    void halfOfAPoolIsNotMostOfIt() {
        start(null, "a", "b", "c", "d");
        pass(LOST_AFTER, "c", "d");
        assertThat(List.of("a", "b")).allMatch(job -> pool.latest(job).outcome() == Outcome.LOST);
    }

    @Test
    void hostsThatFailOneAfterAnotherAreEachLost() {
        start(null, "a", "b", "c");
        pass(AN_HOUR, "b", "c");
        pass(AN_HOUR, "c");
        assertThat(List.of("a", "b")).allMatch(job -> pool.latest(job).outcome() == Outcome.LOST);
    }
}
