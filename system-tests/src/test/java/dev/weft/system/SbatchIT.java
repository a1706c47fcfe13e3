package dev.weft.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.contracts.access.Role;
import dev.weft.contracts.jobs.JobState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code weft sbatch} on real hosts. The answers that it is held to are Slurm's own, as record.sh wrote them down. */
@Tag("slow")
@ExtendWith(SharedStack.class)
class SbatchIT {
    private static final Path CASES = Jvm.ROOT.resolve("system-tests/src/test/resources/slurm");
    private static final String OPTIONS = "# options:";
    private static final String ID = "job-\\w{12}";

    private final Caller admin;

    @TempDir
    Path folder;

    SbatchIT(Caller admin) {
        this.admin = admin;
    }

    static List<String> cases() throws IOException {
        try (Stream<Path> files = Files.list(CASES)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".sbatch"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aScriptLeavesWhatItDoesUnderSlurm(String name) throws IOException {
        if (name.equals("two-nodes.sbatch")) {
            assumePerl();
        }
        Files.createDirectory(folder.resolve("sub"));
        var arguments = new ArrayList<>(List.of("--parsable", "--wait"));
        Files.readAllLines(CASES.resolve(name)).stream()
                .filter(line -> line.startsWith(OPTIONS))
                .forEach(line -> arguments.addAll(
                        List.of(line.substring(OPTIONS.length()).strip().split(" ", -1))));
        arguments.addAll(List.of(CASES.resolve(name).toString(), "a b", "", "--last"));

        Jvm sbatch = weft(admin, "sbatch", arguments.toArray(String[]::new));

        var answer = new StringBuilder("exit " + sbatch.awaitExit() + "\n");
        String id = sbatch.awaitOutput(ID);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                if (!file.equals(sbatch.output())) {
                    answer.append("== " + folder.relativize(file).toString().replace(id, "ID") + "\n")
                            .append(Files.readString(file));
                }
            }
        }
        assertThat(answer.toString())
                .as(sbatch.said())
                .isEqualTo(Files.readString(CASES.resolve(name.replace(".sbatch", ".answer"))));
    }

    @Test
    void theScriptIsCopiedAtSubmissionAndItsOutputIsInTheLogToo() throws IOException {
        Path gate = folder.resolve("gate");
        String first = admin.submit(Caller.until(gate));
        Files.writeString(
                folder.resolve("job.sh"),
                "#!/bin/sh\n#SBATCH -G1 -o logs/%x.out\necho \"it's é\"\n"
                        + "# Long enough to be compressed.\n".repeat(3000));
        String id = submit(admin, "-d", "afterok:" + first, "job.sh");

        Files.delete(folder.resolve("job.sh"));
        Files.createFile(gate);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(Files.readString(folder.resolve("logs/job.sh.out"))).isEqualTo("it's é\n");
        assertThat(admin.client().logs(id)).isEqualTo("it's é\n");
    }

    @Test
    void aCancelledJobsTasksKeepTheirGracePeriodOnEveryHost() throws IOException {
        assumePerl();
        String id = submit(admin, "-N2", "--gres=gpu:8", "--wrap", """
                srun bash -c 'trap "sleep 1; echo saved \\$SLURM_PROCID; exit" TERM; echo up $SLURM_PROCID; sleep 600 & wait'
                """);
        Caller.patiently()
                .untilAsserted(() -> assertThat(admin.client().logs(id)).contains("up 0", "up 1"));

        admin.client().cancel(id);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.CANCELLED);
        assertThat(admin.client().logs(id)).containsOnlyOnce("saved 0").containsOnlyOnce("saved 1");
    }

    @Test
    void aHostRunsNoStepForACallerWithoutTheJobsKey() throws IOException {
        assumePerl();
        var user = new Caller(admin.url(), admin.client().createToken("slurm-user", Role.USER));
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));

        String id = submit(user, "-N2", "--gres=gpu:8", "-o", "/dev/null", "--wrap", """
                srun -K sh -c '[ $SLURM_PROCID = 1 ] || sleep 600; echo with the key; exit 4'
                echo another >"$(dirname "$(command -v srun)")/../key"
                srun -n1 -w "${SLURM_JOB_NODELIST#*,}" echo without the key || echo refused
                """);

        assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(user.client().logs(id)).contains("with the key", "refused").doesNotContain("without the key");
    }

    @Test
    void aJobThatCannotWriteInItsFolderFailsBeforeItsScriptRuns() throws IOException {
        var user = new Caller(admin.url(), admin.client().createToken("slurm-guest", Role.USER));
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));

        String id = submit(user, "--gres=gpu:1", "--chdir=/usr", "--wrap", "echo trained for hours");

        assertThat(user.awaitEnd(id).state()).isEqualTo(JobState.FAILED);
        assertThat(user.client().logs(id))
                .contains("cannot write the output file", "--upload .")
                .doesNotContain("trained");
    }

    @Test
    void aSignalComesAheadOfTheTimeLimitAndSrunPassesItOn() throws IOException {
        assumePerl();
        String id = submit(admin, "-N2", "--gres=gpu:8", "--time=10", "--signal=B:USR1@597", "--wrap", """
                trap 'touch signalled' USR1
                srun bash -c 'trap "echo warned \\$SLURM_PROCID; exit 0" USR1; touch up$SLURM_PROCID; sleep 600 & wait' &
                until [ -e signalled ] && [ -e up0 ] && [ -e up1 ]; do sleep 0.1; done
                kill -USR1 $!
                wait $!
                """);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(admin.client().logs(id)).contains("warned 0", "warned 1");
    }

    @Test
    void aRemoteTaskHasTheStartingVariablesAsTheScriptLeftThem() throws IOException {
        assumePerl();
        String id = submit(admin, "-N2", "--gres=gpu:8", "--env=KEPT=same", "--env=CHANGED=old", "--wrap", """
                unset FROM_CALLER
                export CHANGED=new ADDED=
                srun sh -c 'echo $SLURM_PROCID $KEPT $CHANGED ${FROM_CALLER-unset} ${ADDED+set}'
                """);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(admin.client().logs(id)).contains("0 same new unset set", "1 same new unset set");
    }

    @Test
    void aScriptWithoutGpusRunsExclusiveStepsInItsTaskSlots() throws IOException {
        String id = submit(admin, "-n1", "--wrap", """
                for step in 1 2 3; do
                    srun -n1 --exclusive sh -c 'mkdir slot && sleep 0.3 && rmdir slot && echo alone' &
                done
                wait
                echo "cores $SLURM_CPUS_ON_NODE, GPUs $WEFT_GPU_COUNT"
                yes | srun -n2 true 2>&1 | cut -c 1-45
                """);

        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(admin.client().logs(id))
                .startsWith("alone\nalone\nalone\ncores 1, GPUs 0\n")
                .contains("the step's input is over 64 MiB");
    }

    @Test
    void anUploadedFoldersOutputFileIsFetchedWithCp() throws IOException {
        Path code = Files.createDirectory(folder.resolve("code"));
        Files.writeString(code.resolve("data.txt"), "uploaded\n");
        String id = submit(admin, "--upload", "code", "-G1", "--wrap", "srun cat data.txt");
        assertThat(admin.awaitEnd(id).state()).isEqualTo(JobState.SUCCEEDED);

        Jvm copy = weft(admin, "cp", id + ":slurm-" + id + ".out", "fetched");

        assertThat(copy.awaitExit()).as(copy.said()).isZero();
        assertThat(Files.readString(folder.resolve("fetched"))).isEqualTo("uploaded\n");
    }

    @Test
    void theProgressBarOfAJobOnTwoHostsMovesForAFollower() throws IOException {
        Path gate = folder.resolve("gate");
        String id = admin.submit(
                "printf '\\r1/2'; " + Caller.until(gate) + "printf '\\r2/2'; " + Caller.until(folder.resolve("end")),
                "gpus",
                16);
        Jvm follower = weft(admin, "logs", "-f", id);
        follower.awaitOutput("(\\[\\S+] 1/2\r){2}");

        Files.createFile(gate);

        follower.awaitOutput("(\\[\\S+] 1/2\r){2}(\\[\\S+] 2/2\r){2}");
        Files.createFile(folder.resolve("end"));
        assertThat(follower.awaitExit()).isZero();
    }

    private static void assumePerl() {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/perl")), "a script on several hosts needs perl");
    }

    private String submit(Caller caller, String... arguments) throws IOException {
        Jvm sbatch = weft(caller, "sbatch", arguments);
        assertThat(sbatch.awaitExit()).as(sbatch.said()).isZero();
        return sbatch.awaitOutput(ID);
    }

    private Jvm weft(Caller caller, String command, String... arguments) throws IOException {
        Map<String, String> environment = Map.of(
                "WEFT_URL",
                caller.url().toString(),
                "WEFT_TOKEN",
                caller.token(),
                "FROM_CALLER",
                "yes",
                "ALSO_FROM_CALLER",
                "yes");
        return Jvm.start(
                LocalStack.JAR,
                folder,
                environment,
                Stream.concat(Stream.of(command), Stream.of(arguments)).toList());
    }
}
