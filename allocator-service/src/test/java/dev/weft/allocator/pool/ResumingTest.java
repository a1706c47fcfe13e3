package dev.weft.allocator.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.allocator.pool.jobs.TrackedJob;
import dev.weft.contracts.api.HostView;
import dev.weft.contracts.bus.AssignmentSet.Assignment;
import dev.weft.contracts.bus.CheckpointFiles;
import dev.weft.contracts.bus.CheckpointFiles.Presence;
import dev.weft.contracts.bus.CheckpointStorage;
import dev.weft.contracts.bus.HostOrder.Action;
import dev.weft.contracts.bus.HostReport.Blame;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.scheduling.pool.JobId;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.node.ObjectNode;

/** Where a cooperative job starts again. Hosts a and b have folders of their own, unless a test says otherwise. */
class ResumingTest {
    private static final String SAVING = "'checkpoint': {'mode': 'cooperative'}, ";
    private static final String SPOT = SAVING + "'class': 'spot', ";

    private final TestPool pool = new TestPool();
    private final TestHost a = host("a", "disk-a");
    private final TestHost b = host("b", "disk-b");

    private TestHost host(String name, String storage) {
        return mount(pool.addHost(name, 2), storage);
    }

    private static TestHost mount(TestHost host, String storage) {
        host.storage = storage == null ? null : new CheckpointStorage(storage, false);
        return host.apply();
    }

    private void runOnA() {
        pool.submit("job", SPOT + "'gpus': 2");
        assertThat(pool.assigned("a")).containsExactly("job");
        a.apply();
    }

    private void end(TestHost host, Outcome outcome, Presence files) {
        host.change(
                "job",
                "end",
                new End(pool.now(), outcome, 1, null).leaving(new CheckpointFiles(host.storage.id(), files)));
    }

    private void drainA(Presence files) {
        pool.drain("a", Duration.ZERO, "repairs");
        end(a, Outcome.PREEMPTED, files);
        a.apply();
    }

    /** All other hosts fall silent for good. */
    private void loseAllBut(TestHost... survivors) {
        Duration step = TestPool.SILENCE_LIMITS.unreachableAfter().dividedBy(2);
        for (long steps = TestPool.SILENCE_LIMITS.lostAfter().dividedBy(step); steps > 0; steps--) {
            pool.passSilently(step);
            List.of(survivors).forEach(TestHost::apply);
        }
    }

    private Assignment assignment(String host) {
        return pool.set(host).attempts().get(0);
    }

    private String reason() {
        assertThat(pool.state("job")).isEqualTo(JobState.QUEUED);
        return pool.live("job").reason().message();
    }

    @ParameterizedTest
    @EnumSource(names = {"SOME", "UNKNOWN"})
    void aJobThatMayHaveSavedWaitsForItsHostAlsoUnderANewLeader(Presence files) {
        runOnA();
        drainA(files);
        pool.takeOver();
        a.apply();
        b.apply();
        assertThat(reason()).contains("only on a", "a (2 GPUs) is drained");
        assertThat(pool.live("job").reason().code()).isEqualTo("checkpoint_hosts");

        pool.order("a", Action.RESUME);
        assertThat(assignment("a").resumes()).isEqualTo(new CheckpointFiles("disk-a", files));
    }

    @Test
    void aJobThatSavedNothingGoesAnywhere() {
        runOnA();
        drainA(Presence.NONE);
        assertThat(assignment("b").resumes()).isNull();
    }

    @Test
    void whereAllHostsShareTheFolderTheSchedulerSeesNoConstraint() {
        mount(b, "disk-a");
        runOnA();
        assertThat(pool.pool
                        .schedulerState()
                        .inventory()
                        .run(new JobId("job"))
                        .job()
                        .needs()
                        .checkpoint())
                .isNull();
        drainA(Presence.SOME);
        assertThat(pool.assigned("b")).containsExactly("job");
    }

    @Test
    void aRetryGoesBackToTheHostWhereItFailedAndSaved() {
        pool.submit("job", SAVING + "'gpus': 2, 'retries': 1");
        end(a.apply(), Outcome.FAILED, Presence.SOME);
        pool.pass(Duration.ofMinutes(1));
        assertThat(assignment("a").id().number()).isEqualTo(2);
    }

    @Test
    void aRunningJobIsNotMovedAwayFromItsFolder() {
        pool.submit("job", SPOT + "'gpus': 1").submit("filler", 1).submit("firm", 1);
        a.apply();
        b.apply();
        a.end("filler", Outcome.SUCCEEDED, 0);
        pool.submit("wide", SPOT + "'gpus': 2");
        assertThat(pool.assigned("a")).containsExactly("job");

        mount(b, "disk-a");
        assertThat(pool.assigned("a")).containsExactly("job stop");
    }

    @Test
    void aLostJobWaitsUntilAnAdminDeletesItsHostAndThenSaysWhatItLost() {
        runOnA();
        loseAllBut(b);
        assertThat(reason()).contains("a (2 GPUs) is unreachable", "cancel it", "delete");

        pool.order("a", Action.DELETE);
        assertThat(assignment("b").resumes()).isNull();
        b.apply().end("job", Outcome.SUCCEEDED, 0);
        assertThat(pool.latest("job").detail())
                .isEqualTo("starts without what it had saved on a, since that host was deleted");
    }

    @Test
    void deletingAHostLosesNothingWhileAnotherHasTheFolder() {
        host("c", "disk-a");
        pool.drain("c", Duration.ZERO, "repairs");
        runOnA();
        drainA(Presence.SOME);
        pool.passSilently(TestPool.SILENCE_LIMITS.unreachableAfter());
        b.apply();
        pool.order("a", Action.DELETE);
        assertThat(reason()).contains("only on c");
        pool.order("c", Action.DELETE);
        assertThat(pool.latest("job").detail()).contains("saved on c");
    }

    @Test
    void aHostThatLeavesForAnotherPoolTakesNoCheckpointAway() {
        runOnA();
        pool.order("a", Action.LEAVE);
        assertThat(reason()).contains("it saved on a", "no host able to run it has now");
    }

    @Test
    void aJobWaitsWhileItsStorageIsNotMountedAndResumesOnAnyHostThatMountsIt() {
        runOnA();
        drainA(Presence.SOME);
        mount(a, "bare-mount-point");
        pool.order("a", Action.RESUME);
        assertThat(reason()).contains("it saved on a", "no host able to run it has now", "cancel it");
        mount(b, "disk-a");
        assertThat(pool.assigned("b")).containsExactly("job");
    }

    @Test
    void aCopiedFolderIsFoundOutByTheFirstLaunchOnIt() {
        mount(b, "disk-a");
        runOnA();
        drainA(Presence.SOME);
        b.prepare("job", "looking");
        b.change(
                "job",
                "end",
                new End(pool.now(), Outcome.LAUNCH_FAILED, null, "gone", Blame.JOB)
                        .leaving(new CheckpointFiles("disk-a", Presence.UNKNOWN)));
        pool.pass(Duration.ofHours(1));
        assertThat(reason()).contains("only on a;");
    }

    @Test
    void ranksFindTheirOwnFilesAgain() {
        var c = host("c", "disk-c");
        pool.submit("filler", 2).submit("job", SPOT + "'gpus': 4");
        assertThat(assignment("b").hosts()).containsExactly("b", "c");
        b.apply();
        c.apply();
        a.apply().end("filler", Outcome.SUCCEEDED, 0);
        pool.drain("c", Duration.ZERO, "repairs");
        end(b, Outcome.PREEMPTED, Presence.SOME);
        end(c, Outcome.PREEMPTED, Presence.SOME);
        assertThat(reason()).contains("tie it to b, c");

        mount(a, "disk-c");
        assertThat(assignment("a").hosts()).containsExactly("b", "a");
        assertThat(assignment("a").resumes().storage()).isEqualTo("disk-c");
        assertThat(assignment("a").rendezvous().address()).isEqualTo("b");
    }

    @Test
    void ifOnlyRankZeroSavedItKeepsItsHostAndTheOthersGoAnywhere() {
        var c = host("c", "disk-c");
        pool.submit("filler", 2).submit("job", SPOT + "'gpus': 4");
        b.apply();
        c.apply();
        a.apply().end("filler", Outcome.SUCCEEDED, 0);
        pool.drain("c", Duration.ZERO, "repairs");
        end(b, Outcome.PREEMPTED, Presence.SOME);
        end(c, Outcome.PREEMPTED, Presence.NONE);
        pool.takeOver();
        assertThat(assignment("b").hosts()).containsExactly("b", "a");
        assertThat(assignment("b").resumes().storage()).isEqualTo("disk-b");
        assertThat(assignment("a").resumes()).isNull();
    }

    @Test
    void aRankWhoseHostIsDrainedResumesOnOneOfTheSameSize() {
        pool.submit("job", SPOT + "'gpus': 4");
        a.apply();
        b.apply();
        mount(pool.addHost("c", 1), "disk-a");
        host("d", "disk-a");
        drainA(Presence.SOME);
        end(b, Outcome.PREEMPTED, Presence.SOME);
        b.apply();

        assertThat(pool.assigned("d")).containsExactly("job");
        assertThat(assignment("d").hosts()).containsExactly("d", "b");
    }

    @Test
    void aJobStoredWithNoIdsWaitsForItsLastHostUntilThatTellsWhoSharesItsFolder() {
        mount(a, null);
        runOnA();
        pool.drain("a", Duration.ZERO, "repairs");
        a.end("job", Outcome.PREEMPTED, 0);
        ObjectNode stored = Json.MAPPER.valueToTree(pool.stored("job"));
        stored.withObject("/progress/history").remove("saved");
        pool.takeOver(Json.MAPPER.treeToValue(stored, TrackedJob.class));
        a.apply();
        b.apply();
        assertThat(reason()).contains("only on a");

        mount(a, "disk-b");
        assertThat(pool.assigned("b")).containsExactly("job");
    }

    @Test
    void hostsAreToldToKeepTheCheckpointForAsLongAsTheJobWaits() {
        runOnA();
        drainA(Presence.SOME);
        pool.pass(Duration.ofHours(12));
        assertThat(pool.set("a").keepCheckpoints()).containsExactly("job");
        assertThat(pool.set("b").keepCheckpoints()).isEmpty();
        pool.cancel("job").pass(Duration.ofHours(12));
        assertThat(pool.set("a").keepCheckpoints()).isEmpty();
    }

    @Test
    void aHostWhoseFolderHangsTakesNoNewWork() {
        a.storage = new CheckpointStorage("disk-a", true);
        a.apply();
        pool.submit("job", 2);
        assertThat(pool.assigned("b")).containsExactly("job");
        assertThat(pool.host("a").state()).isEqualTo(HostView.State.FAULTY);
        assertThat(pool.host("a").reason()).contains("checkpoint folder does not answer");
    }
}
