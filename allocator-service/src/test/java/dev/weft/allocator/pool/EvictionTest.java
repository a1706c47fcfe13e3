package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.HostCapacity;
import dev.weft.contracts.bus.HostOrder;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.jobs.Reason;
import dev.weft.contracts.services.ReplicaView.State;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A drain that evicts empties its host of every kind of work. */
class EvictionTest {
    private final TestPool pool = new TestPool();
    private final TestHost a = pool.addHost("a", 4);

    @Test
    void anOnDemandJobIsAskedToSaveAndRunsElsewhereWithoutARetry() {
        pool.submit("train", "'gpus': 4, 'checkpoint': {'mode': 'cooperative'}");
        a.apply();
        TestHost b = pool.addHost("b", 4);

        pool.evict("a", Duration.ZERO);

        assertThat(pool.set("a").attempts().get(0).stop())
                .as("the word on which a host of any release asks for a checkpoint")
                .isEqualTo(Outcome.PREEMPTED);
        assertThat(pool.status("train").reason()).isEqualTo(new Reason("evicted", "being stopped for the drain of a"));
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINING);

        a.apply().end("train", Outcome.PREEMPTED, 143);
        b.apply();

        assertThat(pool.state("train")).isEqualTo(JobState.RUNNING);
        assertThat(pool.latest("train").hosts()).containsExactly("b");
        assertThat(pool.status("train").attempts().get(0).outcome()).isEqualTo(Outcome.EVICTED);
        assertThat(pool.status("train").attempts().get(0).detail()).isEqualTo("stopped for the drain of a");
        assertThat(pool.stored("train").history().failures().retries()).isZero();
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINED);
    }

    @Test
    void aJobThatMustNotRunTwiceRunsToItsEnd() {
        pool.submit("once", "'evictable': false").submit("other", 1);
        a.apply();

        pool.evict("a", Duration.ZERO);

        assertThat(pool.assigned("a")).containsExactly("once", "other stop");
        a.apply().end("other", Outcome.PREEMPTED, 143);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINING);
        a.apply().end("once", Outcome.SUCCEEDED, 0);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINED);
    }

    @Test
    void spotJobsFractionsAndCpuJobsLeaveToo() {
        a.capacity = new HostCapacity(32, 64L << 30, 30000);
        a.apply();
        pool.submit("spot", "'class': 'spot', 'checkpoint': {'mode': 'none'}")
                .submit("part", "'gpuFraction': 0.5")
                .submit("cpu", "'gpus': 0");
        a.apply();

        pool.evict("a", Duration.ZERO);

        assertThat(pool.assigned("a")).containsExactly("cpu stop", "part stop", "spot stop");
        a.apply().end("spot", Outcome.PREEMPTED, 143);
        assertThat(pool.latest("spot").outcome()).isEqualTo(Outcome.PREEMPTED);
    }

    @Test
    void aJobOnTwoHostsIsStoppedWholeThoughOneRankCrashes() {
        TestHost b = pool.addHost("b", 4);
        pool.submit("wide", 8);
        a.apply();
        b.apply();

        pool.evict("b", Duration.ZERO);
        assertThat(pool.assigned("a")).containsExactly("wide stop");
        b.apply().end("wide", Outcome.PREEMPTED, 143);
        a.end("wide", Outcome.FAILED, 1);

        assertThat(pool.state("wide")).isEqualTo(JobState.QUEUED);
        assertThat(pool.latest("wide").outcome()).isEqualTo(Outcome.EVICTED);
    }

    @Test
    void aDrainWithATimeEvictsThenUnderWhicheverLeader() {
        pool.submit("train", 4);
        a.apply();
        pool.evict("a", Duration.ofHours(1)).takeOver();
        a.apply();

        assertThat(pool.pass(Duration.ofMinutes(59)).assigned("a")).containsExactly("train");
        assertThat(pool.host("a").evict()).isTrue();
        assertThat(pool.pass(Duration.ofMinutes(1)).assigned("a")).containsExactly("train stop");

        pool.takeOver();
        a.apply().end("train", Outcome.PREEMPTED, 143);
        assertThat(pool.latest("train").outcome()).isEqualTo(Outcome.EVICTED);
        assertThat(pool.state("train")).isEqualTo(JobState.QUEUED);
    }

    @Test
    void resumingOrAPlainDrainCallsItOff() {
        pool.submit("train", 4);
        a.apply();

        pool.evict("a", Duration.ofHours(1)).order("a", HostOrder.Action.RESUME);
        assertThat(pool.pass(Duration.ofHours(2)).assigned("a")).containsExactly("train");

        pool.evict("a", Duration.ofHours(1)).drain("a", Duration.ZERO, "fans");
        assertThat(pool.pass(Duration.ofHours(2)).assigned("a")).containsExactly("train");
    }

    @Test
    void aJobThatEndsFirstKeepsItsResultAndACancelledOneStaysCancelled() {
        pool.submit("quick", 2).submit("unwanted", 2);
        a.apply();
        pool.evict("a", Duration.ZERO).cancel("unwanted");

        a.end("quick", Outcome.SUCCEEDED, 0);
        a.apply().end("unwanted", Outcome.PREEMPTED, 143);

        assertThat(pool.state("quick")).isEqualTo(JobState.SUCCEEDED);
        assertThat(pool.state("unwanted")).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aHostIsNotDrainedWhileItRunsWorkThatWasGivenUp() {
        pool.addHost("b", 1);
        pool.submit("train", 4);
        a.apply();
        pool.passSilently(Duration.ofMinutes(1)).order("a", HostOrder.Action.DELETE);
        a.apply();

        pool.evict("a", Duration.ZERO);
        assertThat(pool.state("train")).isEqualTo(JobState.FAILED);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINING);

        a.end("train", Outcome.CANCELLED, 143);
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.DRAINED);
    }

    @Test
    void aReplicaIsReplacedFirstWhereThereIsRoom() {
        var chat = new TestService(2, 4);
        chat.startTime = Duration.ofSeconds(20);
        String host = chat.put("v1", "").run(25).replicas(State.READY).get(0).host();

        chat.watch().pool.evict(host, Duration.ZERO);

        assertThat(chat.run(30).routed()).containsExactly("chat.1-2");
        assertThat(chat.leastReady).isEqualTo(1);
        assertThat(chat.pool.host(host).state()).isEqualTo(HostView.State.DRAINED);
    }

    @Test
    void aReplicaWithNoRoomElsewhereFinishesItsRequestsAndLeavesOnlyIfEvicted() {
        var chat = new TestService(1, 4);
        chat.put("v1", "").run(5).pool.drain("h0", Duration.ZERO, "fans");
        assertThat(chat.run(20).routed()).containsExactly("chat.1-1");

        chat.open.put("chat.1-1", 1);
        chat.pool.evict("h0", Duration.ZERO);
        assertThat(chat.run(10).assigned()).containsExactly("chat.1-1");
        chat.open.clear();
        assertThat(chat.run(5).pool.host("h0").state()).isEqualTo(HostView.State.DRAINED);

        chat.pool.order("h0", HostOrder.Action.RESUME);
        assertThat(chat.run(10).routed()).containsExactly("chat.1-2");
    }
}
