package dev.weft.executor.container;

import static dev.weft.executor.TestExecutor.eventually;
import static dev.weft.executor.container.DriverFixture.HOLD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.bus.HostReport.End;
import dev.weft.contracts.bus.TimeLimit;
import dev.weft.contracts.jobs.DriverKind;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.executor.TestJob;
import dev.weft.executor.work.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The behaviour that every driver must have. */
abstract class DriverContract {
    private static final String IDLE = "echo ready; while :; do sleep 0.05; done";

    private DriverFixture rig;

    abstract ContainerSettings settings();

    abstract TestLaunch work(TestJob job);

    @BeforeEach
    void open(@TempDir Path data) throws IOException {
        rig = new DriverFixture(data, settings(), true);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aJobRunsOnceWithItsArgumentsAndVariablesAndEndsWithItsOwnCode() throws IOException {
        TestLaunch job = work(TestJob.command(
                                "once",
                                "sh",
                                "-c",
                                "echo \"$0|$WORD|$TOKEN|$WEFT_JOB_ID|$WEFT_GPU_COUNT\"; echo oops >&2; exit 3",
                                "模型 $x")
                        .env("WORD", "a=b c")
                        .env("WEFT_GPU_COUNT", "8"))
                .secretEnv("TOKEN", "hush");
        eventually(() ->
                rig.driver().kinds().contains(DriverKind.of(job.assignment().spec())));
        assertThat(rig.status(job)).isInstanceOf(Driver.Absent.class);

        rig.start(job);
        End end = rig.run(job);
        rig.closeDrivers();
        rig.startDrivers();

        assertThat(rig.run(job)).isEqualTo(end);
        assertThat(end).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 3);
        assertThat(((Driver.Ended) rig.status(job)).startedAt()).isBeforeOrEqualTo(end.at());
        assertThat(rig.log(job).lines()).containsExactlyInAnyOrder("模型 $x|a=b c|hush|once|1", "oops");
    }

    @Test
    void aWithdrawnAttemptNeverStarts() throws IOException {
        TestLaunch job = work(TestJob.command("withdrawn", "echo", "ran"));
        End end = new End(Instant.EPOCH, Outcome.CANCELLED, null, null);
        rig.driver().withdraw(job.id(), end);

        assertThat(rig.run(job)).isEqualTo(end);
        assertThat(rig.log(job)).isEmpty();
    }

    @Test
    void aCommandThatDoesNotExistFailsTheLaunch() throws IOException {
        assertThat(rig.run(work(TestJob.command("typo", "no-such-program"))))
                .extracting(End::outcome, End::exitCode)
                .containsExactly(Outcome.LAUNCH_FAILED, 127);
    }

    @Test
    void aStoppedJobGetsSigtermAndEndsWithTheFirstOutcome() throws IOException {
        TestLaunch job = rig.start(work(TestJob.shell("polite", "trap 'echo bye; exit 5' TERM; " + IDLE)));
        rig.awaitOutput(job, "ready");
        rig.driver().withdraw(job.id(), new End(Instant.EPOCH, Outcome.LOST, null, null));
        rig.driver().stop(job.id(), Outcome.CANCELLED);
        rig.driver().stop(job.id(), Outcome.SHUT_DOWN);

        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.CANCELLED, 5);
        assertThat(rig.log(job)).endsWith("bye\n");
    }

    @Test
    void aJobThatIgnoresSigtermIsKilledAfterTheGracePeriod() throws IOException {
        TestLaunch job = rig.start(work(TestJob.shell("deaf", "trap '' TERM; " + IDLE)));
        rig.awaitOutput(job, "ready");
        Instant asked = Instant.now();
        rig.driver().stop(job.id(), Outcome.CANCELLED);

        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.CANCELLED, 137);
        assertThat(Instant.now()).isAfter(asked.plus(DriverFixture.GRACE).minusMillis(100));
    }

    @Test
    void aTimeLimitHoldsAcrossARestart() throws IOException {
        TestLaunch job = rig.start(work(TestJob.shell("slow", IDLE).timeLimit(Duration.ofSeconds(2))));
        rig.awaitOutput(job, "ready");
        rig.closeDrivers();
        rig.startDrivers();

        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.TIMED_OUT, 143);
    }

    @Test
    void aLongerTimeLimitHoldsAcrossARestart() throws IOException {
        TestLaunch job = idle(work(TestJob.shell("extended", IDLE).timeLimit(Duration.ofSeconds(4))));

        rig.changeTimeLimit(job, Duration.ofSeconds(7));
        rig.closeDrivers();
        rig.startDrivers();

        End end = rig.endOf(job);
        assertThat(end.outcome()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(Duration.between(((Driver.Ended) rig.status(job)).startedAt(), end.at()))
                .isGreaterThan(Duration.ofMillis(6900));
        assertThat(rig.driver().timeLimit(job.id())).contains(new TimeLimit(Duration.ofSeconds(7)));
    }

    @Test
    void aTimeLimitCanBeRemovedAndGivenAgain() throws IOException {
        TestLaunch job = idle(work(TestJob.shell("shortened", IDLE).timeLimit(Duration.ofHours(1))));

        rig.changeTimeLimit(job, null);
        rig.changeTimeLimit(job, Duration.ofSeconds(1));

        assertThat(rig.endOf(job).outcome()).isEqualTo(Outcome.TIMED_OUT);
    }

    @Test
    void aJobThatEndsWhileNoExecutorRunsKeepsItsCodeAndAllOfItsOutput() throws IOException {
        TestLaunch job = rig.start(work(TestJob.shell(
                "orphan",
                "seq 1 2000; printf half; " + HOLD + "; echo; seq 1 2000; touch $WEFT_CHECKPOINT_DIR/done; exit 9")));
        rig.awaitOutput(job, "half");
        rig.closeDrivers();
        rig.release(job);
        eventually(() -> Files.exists(rig.stored(job, "done")));
        rig.startDrivers();

        String numbers = IntStream.rangeClosed(1, 2000).mapToObj(n -> n + "\n").collect(Collectors.joining());
        assertThat(rig.endOf(job)).extracting(End::outcome, End::exitCode).containsExactly(Outcome.FAILED, 9);
        assertThat(rig.log(job)).isEqualTo(numbers + "half\n" + numbers);
    }

    @Test
    void aJobSavesWhenAskedAndItsNextAttemptResumes() throws IOException {
        TestJob trainer = TestJob.shell("trainer", """
                state=$WEFT_CHECKPOINT_DIR/state
                if [ -e $state ]; then echo "resumed from $(cat $state)"; exit; fi
                trap 'echo "attempt $WEFT_ATTEMPT" > $state; rm $WEFT_CHECKPOINT_REQUEST' USR1
                """ + IDLE);
        TestLaunch first = rig.start(work(trainer));
        rig.awaitOutput(first, "ready");
        Path request = Files.createFile(rig.data().request(DriverFixture.HOST, first.id()));
        rig.driver().signal(first.id(), "USR1");
        eventually(() -> !Files.exists(request));
        rig.driver().stop(first.id(), Outcome.PREEMPTED);
        assertThat(rig.endOf(first).outcome()).isEqualTo(Outcome.PREEMPTED);

        TestLaunch second = work(trainer).assigned("id", new AttemptId("trainer", 2));
        assertThat(rig.run(second).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(rig.log(second)).isEqualTo("resumed from attempt 1\n");
    }

    @Test
    void nothingThatAJobStartedOutlivesIt() throws IOException {
        String seconds = "86400." + ProcessHandle.current().pid() + System.identityHashCode(this);
        TestLaunch job = rig.start(work(TestJob.shell("litter", "setsid sleep " + seconds + " & " + HOLD)));
        eventually(() -> sleeps(seconds));
        rig.release(job);

        assertThat(rig.endOf(job).outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(sleeps(seconds)).isFalse();
    }

    private static boolean sleeps(String seconds) {
        return ProcessHandle.allProcesses().anyMatch(process -> {
            try {
                return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"))
                        .equals("sleep\0" + seconds + "\0");
            } catch (IOException gone) {
                return false;
            }
        });
    }

    @Test
    void aCommandInsideAJobHasItsVariablesAndWorkdirAndItsOwnStreamsAndCode() throws Exception {
        TestLaunch job = idle(work(TestJob.command("entered", "sh", "-c", IDLE).env("WORD", "a b"))
                .secretEnv("TOKEN", "hush")
                .spec("workdir", "/bin"));
        try (var visitor = new TestExecCaller(rig, job)) {
            String large = "0123456789abcde\n".repeat(40_000);

            assertThat(visitor.run(large, "sh", "-c", "echo $WORD $TOKEN $WEFT_JOB_ID $PWD >&2; cat; exit 3"))
                    .isEqualTo(new TestExecCaller.Result(3, large, "a b hush entered /bin\n"));
            assertThat(visitor.run("", "no-such-program").exitCode()).isNotZero();
            assertThat(visitor.onTerminal("[ -t 0 ] && echo $TERM-$((6 * 7)); stty size; exit 4\n"))
                    .satisfies(shell -> assertThat(shell.stdout()).contains("vt100-42\r\n", "30 100\r\n"))
                    .extracting(TestExecCaller.Result::exitCode)
                    .isEqualTo(4);
        }
        assertThat(rig.status(job)).isInstanceOf(Driver.Running.class);
        assertThat(rig.log(job)).isEqualTo("ready\n");
    }

    @Test
    void aCommandInsideAJobEndsWithItsSessionOrWithTheJob() throws Exception {
        TestLaunch job = idle(work(TestJob.command("left", "sh", "-c", IDLE)));
        try (var visitor = new TestExecCaller(rig, job)) {
            String dropped = visitor.open("sh", "-c", "sleep 600 & echo $! >$WEFT_CHECKPOINT_DIR/pid; echo up; wait");
            String staying = visitor.open("sh", "-c", "echo up; sleep 600");
            visitor.awaitOutput(dropped);
            int next = visitor.awaitOutput(staying);

            visitor.end(dropped);
            String gone = "while grep -qs sleep /proc/$(cat $WEFT_CHECKPOINT_DIR/pid)/cmdline; do sleep 0.05; done";
            assertThat(visitor.run("", "sh", "-c", gone).exitCode()).isZero();
            assertThat(rig.status(job)).isInstanceOf(Driver.Running.class);

            rig.driver().stop(job.id(), Outcome.SHUT_DOWN);
            assertThat(visitor.finish(staying, next).exitCode()).isNotZero();
            rig.endOf(job);
            assertThatThrownBy(() -> visitor.open("true")).hasMessageContaining("is not running");
        }
    }

    private TestLaunch idle(TestLaunch job) throws IOException {
        rig.awaitOutput(rig.start(job), "ready");
        return job;
    }
}
