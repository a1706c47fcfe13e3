package dev.weft.system;

import static dev.weft.system.Caller.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.json.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code weft up} on a disk of 400 MiB. A bystander with a large checkpoint runs through all that the tests do to it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class FullDiskIT {
    @TempDir
    static Path folder;

    private static SmallDisk disk;
    private static Jvm up;
    private static Caller admin;
    private static String bystander;

    @BeforeAll
    static void start() throws IOException {
        Optional<SmallDisk> mounted = SmallDisk.at(folder.resolve("disk"), 400);
        disk = mounted.orElseGet(() -> Assumptions.abort("only root can mount a tmpfs"));
        up();
        bystander = admin.submit("head -c 60M /dev/zero > $WEFT_CHECKPOINT_DIR/model; echo saved; "
                + "while [ -d '%s' ]; do date >> notes; sleep 0.5; done".formatted(folder));
        admin.awaitRunning(bystander);
        patiently().until(() -> admin.client().logs(bystander).contains("saved"));
    }

    private static void up() throws IOException {
        up = weft("up", "--hosts", "1x4", "--port", "0");
        URI url = URI.create(up.awaitOutput("Weft is ready at (\\S+)\n"));
        admin = new Caller(url, Files.readString(disk.reach("data/admin.token")).strip());
    }

    private static Jvm weft(String... arguments) throws IOException {
        var command = new ArrayList<>(disk.inside());
        command.addAll(Jvm.command(LocalStack.JAR));
        command.addAll(List.of(arguments));
        command.addAll(List.of("--data", disk.mountPoint().resolve("data").toString()));
        return Jvm.run(command, folder, Map.of());
    }

    @AfterAll
    static void stop() throws IOException {
        if (disk != null) {
            try (SmallDisk mounted = disk) {
                Files.deleteIfExists(mounted.reach("filler"));
                weft("down").awaitExit();
            }
        }
    }

    private static Path checkpoints(String job) {
        return disk.reach("data/executor/checkpoints/" + job + "/files");
    }

    private static JobView awaitEnd(String job) {
        return patiently()
                .ignoreExceptions()
                .until(() -> admin.client().get(job), its -> its.state().hasEnded());
    }

    private static void assertAllIsWell() {
        admin.awaitHealth(200, "UP");
        assertThat(awaitEnd(admin.submit("head -c 10M /dev/zero > result && rm result"))
                        .state())
                .isEqualTo(JobState.SUCCEEDED);
        assertThat(admin.client().get(bystander).state()).isEqualTo(JobState.RUNNING);
        assertThat(checkpoints(bystander).resolve("model")).hasSize(60 << 20);
    }

    @ParameterizedTest
    @Order(1)
    @ValueSource(
            strings = {
                "dd if=/dev/zero of=$WEFT_CHECKPOINT_DIR/big bs=1M",
                "fallocate -l $(($(stat -f -c '%a * %S' .) - 262144)) $WEFT_CHECKPOINT_DIR/big; sleep 600",
                "trap '' TERM; i=0; while :; do i=$((i + 1)); head -c 4M /dev/zero > $WEFT_CHECKPOINT_DIR/shard-$i; done",
                "cat /dev/zero > in-scratch; sleep 600",
                "yes",
                "while :; do head -c 4M /dev/zero; sleep 0.02; done > $ELSEWHERE/big",
                "(setsid sh -c 'while :; do head -c 4M /dev/zero; sleep 0.02; done > $ELSEWHERE/orphans' &); sleep 600"
            })
    void aJobThatFillsTheDiskFailsWithTheCauseAndKeepsItsEarlierCheckpoint(String script) throws IOException {
        Assumptions.assumeTrue(!script.contains("ELSEWHERE") || folder.startsWith("/tmp"));
        Files.createDirectories(disk.reach("elsewhere"));
        var env = new HashMap<>(
                Map.of("ELSEWHERE", disk.mountPoint().resolve("elsewhere").toString()));

        JobView job = awaitEnd(admin.submit("echo 1 > $WEFT_CHECKPOINT_DIR/good; " + script, "env", env));

        assertFailedAndFreed(job);
    }

    @ParameterizedTest
    @Order(1)
    @ValueSource(
            strings = {"cat /dev/zero > $TMPDIR/x; sleep 600", "cat /dev/zero > $WEFT_CHECKPOINT_DIR/x; sleep 600"})
    void soDoesARestrictedJob(String script) throws Exception {
        Caller ann = user("ann");

        assertFailedAndFreed(awaitEnd(ann.submit("echo 1 > $WEFT_CHECKPOINT_DIR/good; " + script)));
    }

    @Test
    @Order(1)
    void aDownloadIntoHomeIsStoppedAndFreedAndTheUsersOtherJobAndFilesStay() throws Exception {
        Caller bob = user("bob");
        String other = bob.submit("echo 1 > $HOME/kept; echo cached; sleep 600");
        patiently().ignoreExceptions().until(() -> admin.client().logs(other).contains("cached"));

        JobView job =
                awaitEnd(bob.submit("echo 1 > $WEFT_CHECKPOINT_DIR/good; echo 2 >> $HOME/kept; mkdir $HOME/model; "
                        + "i=0; while :; do i=$((i + 1)); head -c 1M /dev/zero > $HOME/model/$i; done"));

        assertFailedAndFreed(job);
        Path home = disk.reach("data/executor/scratch/.homes/bob");
        // Its first files may pass for the other job's.
        assertThat(home.resolve("model").toFile().list()).hasSizeLessThan(10);
        assertThat(home.resolve("kept")).hasContent("1\n2");
        assertThat(admin.client().get(other).state()).isEqualTo(JobState.RUNNING);
        bob.client().cancel(other);
    }

    @Test
    @Order(1)
    void aFinishedSaveStaysWhenTheRoomWentToAFileThatIsNotFreed() throws IOException {
        // The second name keeps the file's room taken when the first is deleted.
        String script =
                "cd '%s'; : > first; ln first second; while :; do head -c 4M /dev/zero; sleep 0.02; done >> first"
                        .formatted(disk.mountPoint());

        JobView job = awaitEnd(admin.submit("head -c 2M /dev/zero > $WEFT_CHECKPOINT_DIR/good; " + script));

        Files.deleteIfExists(disk.reach("first"));
        Files.delete(disk.reach("second"));
        assertThat(job.reason().message()).contains("it filled the host's disk");
        assertThat(checkpoints(job.id()).resolve("good")).hasSize(2 << 20);
        assertAllIsWell();
    }

    private static Caller user(String name) throws Exception {
        String request = Json.write(Map.of("user", name, "role", "user"));
        return new Caller(
                admin.url(),
                Caller.json(admin.post("/v1/tokens", request)).path("token").asString());
    }

    private static void assertFailedAndFreed(JobView job) throws IOException {
        assertThat(job.state()).isEqualTo(JobState.FAILED);
        assertThat(job.reason().message()).contains("it filled the host's disk");
        assertThat(checkpoints(job.id()).resolve("good")).hasContent("1");
        assertThat(disk.reach("data").toFile().getUsableSpace()).isGreaterThan(80 << 20);
        assertAllIsWell();
        try (var shards = Files.newDirectoryStream(checkpoints(job.id()))) {
            for (Path shard : shards) {
                Files.delete(shard);
            }
        }
    }

    @Test
    @Order(2)
    void whenAStrangerKeepsTheDiskFullNoJobIsBlamedAndTheServersReturnWithTheRoom() throws IOException {
        int saidBefore = up.said().length();
        patiently().until(() -> {
            disk.fill();
            return up.said().substring(saidBefore).contains("Kafka has stopped, because the disk is full");
        });
        assertThat(admin.awaitHealth(503, "disk is full")).doesNotContain(folder.toString());

        disk.free();

        patiently().until(() -> up.said().substring(saidBefore).contains("Kafka is back"));
        assertAllIsWell();
    }

    @Test
    @Order(3)
    void upStartsOnAFullDisk() throws Exception {
        up.signal("TERM");
        up.awaitExit();
        disk.fill();

        up();

        admin.awaitHealth(503, "using up their reserve");
        assertThat(awaitEnd(admin.submit("true")).state()).isEqualTo(JobState.SUCCEEDED);
        disk.free();
        assertAllIsWell();
    }

    @Test
    @Order(4)
    void aKilledPostgresIsStartedAgainAndOneThatCannotStartEndsTheStackWithTheCause() throws IOException {
        killPostgres();
        up.awaitOutput("PostgreSQL is back");
        assertAllIsWell();

        Files.delete(disk.reach("data/postgres/data/PG_VERSION"));
        killPostgres();

        assertThat(up.awaitExit()).isEqualTo(1);
        assertThat(up.said()).containsPattern("weft: stopped, because PostgreSQL .* not a valid data directory");
    }

    private static void killPostgres() throws IOException {
        String pid = Files.readAllLines(disk.reach("data/postgres/data/postmaster.pid"))
                .get(0);
        ProcessHandle.of(Long.parseLong(pid)).orElseThrow().destroyForcibly();
    }
}
