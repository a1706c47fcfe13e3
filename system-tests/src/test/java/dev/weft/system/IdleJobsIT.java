package dev.weft.system;

import static dev.weft.system.Caller.json;
import static dev.weft.system.Caller.patiently;
import static dev.weft.system.Caller.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weft.contracts.jobs.Attempt;
import dev.weft.contracts.jobs.JobState;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.jobs.Outcome;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.sharing.UsageReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Two joined hosts of four GPUs each, whose stand-in for nvidia-smi reads what the jobs say that they use. */
@Tag("slow")
@ExtendWith(SharedStack.class)
class IdleJobsIT {
    private static final List<String> HOSTS = List.of("read-1", "read-2");
    private static final String NVIDIA_SMI = """
            #!/bin/sh
            case $1 in --query-gpu=*)
              echo 'uuid, name, pci.bus_id, utilization.gpu [%]'
              for n in 1 2 3 4; do
                read -r percent 2>/dev/null <"$READINGS/GPU-$NAME-$n" || percent='[N/A]'
                echo "GPU-$NAME-$n, NVIDIA H200, 00000000:0$n:00.0, $percent"
              done
            esac
            """;
    private static final String HANGS = "while :; do sleep 0.1; done";
    private static final List<Jvm> JOINED = new ArrayList<>();

    @TempDir
    static Path folder;

    private static LocalStack stack;
    private static Caller admin;

    @BeforeAll
    static void join(LocalStack shared) throws Exception {
        stack = shared;
        admin = stack.admin();
        Path bin = Files.createDirectory(folder.resolve("bin"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("nvidia-smi"), NVIDIA_SMI), PosixFilePermissions.fromString("rwx------"));
        String token = stack.folder().resolve("data/join.token").toString();
        for (String name : HOSTS) {
            Path home = Files.createDirectory(folder.resolve(name));
            var command = new ArrayList<>(Jvm.command(LocalStack.JAR));
            command.addAll(List.of("executor", "--join", admin.url().toString(), "--token-file", token));
            command.addAll(List.of("--name", name, "--pool", "read", "--data", "data", "--allow-processes"));
            JOINED.add(Jvm.run(
                    command,
                    home,
                    Map.of(
                            "HOME",
                            home.toString(),
                            "PATH",
                            bin + ":" + System.getenv("PATH"),
                            "NAME",
                            name,
                            "READINGS",
                            folder.toString())));
        }
        patiently().until(() -> admin.client().hosts().size() == 4);
        for (String queue : List.of("read", "billed")) {
            patiently()
                    .until(() ->
                            admin.send("PUT", "/v1/queues/" + queue, "{\"pool\": \"read\", \"idleTimeout\": \"4s\"}")
                                            .statusCode()
                                    == 200);
        }
    }

    @AfterAll
    static void leave() throws Exception {
        admin.client().list().stream().filter(job -> !job.state().hasEnded()).forEach(job -> cancel(job.id()));
        JOINED.forEach(Jvm::kill);
        for (String name : List.of("hosts/read-1", "hosts/read-2", "queues/read", "queues/billed", "pools/read")) {
            patiently().until(() -> admin.send("DELETE", "/v1/" + name, "").statusCode() < 405);
        }
        patiently().until(() -> admin.client().hosts().size() == 2);
    }

    @Test
    void onlyJobsThatAreKnownToBeIdleOrQuietAreStopped() throws Exception {
        Path gate = folder.resolve("gate");
        String halfBusy = admin.submit(use("0") + useFirst("80") + until(gate), "queue", "billed", "gpus", 2);
        String unreadable = admin.submit(use("0") + useFirst("[N/A]") + until(gate), "queue", "read", "gpus", 2);
        String patient = admin.submit(use("0") + until(gate), "queue", "read", "idleTimeout", "1h", "priority", 3);
        String pretend = admin.submit(until(gate), "idleTimeout", "1s");
        String bar = admin.submit(
                "while [ ! -e " + gate + " ]; do printf '\\r50%%'; sleep 0.2; done", "noOutputTimeout", "4s");
        String cpu = admin.submit(until(gate), "queue", "read", "gpus", 0);
        List<String> spared = List.of(halfBusy, unreadable, patient, pretend, bar, cpu);
        spared.forEach(admin::awaitRunning);
        String idle = admin.submit(use("0") + "trap 'exit 0' TERM; " + HANGS, "queue", "read");
        String saving = admin.submit(
                "trap 'echo saved; rm $WEFT_CHECKPOINT_REQUEST' USR1; " + HANGS,
                "noOutputTimeout",
                "4s",
                "checkpoint",
                Map.of("mode", "cooperative", "signal", "USR1"));

        JobView stopped = admin.awaitEnd(idle);
        assertFailed(stopped, "idle_timeout");
        assertThat(stopped.attempts().get(0).exitCode()).isZero();
        try (Stream<String> events =
                admin.lines("/v1/events?after=0&job=" + idle).body()) {
            assertThat(events.takeWhile(line -> !line.contains("idle_timeout")).toList())
                    .anyMatch(line -> line.contains("\"warning\":{\"code\":\"idle\""));
        }
        assertFailed(admin.awaitEnd(saving), "no_output_timeout");
        assertThat(admin.client().logs(saving)).contains("saved");

        Jvm listing = stack.weft("jobs", "--idle");
        assertThat(listing.awaitExit()).isZero();
        assertThat(listing.said().lines()).hasSize(2);
        assertThat(listing.said()).contains("IDLE", patient);
        assertThat(admin.get("/metrics").body())
                .contains(
                        "weft_queue_idle_gpus{pool=\"read\",queue=\"read\"} 1.0",
                        "weft_pool_priority_weighted_busy_gpus{pool=\"read\"} 4.0",
                        "weft_pool_priority_weighted_unmeasured_gpus{pool=\"read\"} 5.0");
        patiently().until(() -> usage("billed").totalBusyGpuHours() != null);

        Files.createFile(gate);
        assertThat(spared).map(admin::awaitEnd).extracting(JobView::state).containsOnly(JobState.SUCCEEDED);
        assertThat(admin.client().get(cpu).spec().policy().idleTimeout()).isNull();
        // A reading may fall before the job has said what it uses, which leaves out up to 2 s of two GPUs.
        UsageReport billed = usage("billed");
        assertThat(billed.totalMeasuredGpuHours()).isCloseTo(billed.totalGpuHours(), within(5.0 / 3600));
        assertThat(billed.totalBusyGpuHours()).isCloseTo(0.4 * billed.totalGpuHours(), within(2.0 / 3600));
        assertThat(usage("default").totalBusyGpuHours()).isNull();
    }

    @Test
    void aJobOnTwoHostsIsStoppedOnlyOnceBothAreIdle() throws Exception {
        Path gate = folder.resolve("hang");
        String id = admin.submit(
                use("0") + "if [ $WEFT_HOST_RANK = 1 ]; then " + useFirst("90") + until(gate) + use("0") + "fi; "
                        + HANGS,
                "queue",
                "read",
                "gpus",
                8);

        JobView working = admin.awaitJob(
                id,
                job -> job.attempts().stream()
                        .flatMap(attempt -> attempt.telemetry().stream())
                        .anyMatch(
                                host -> host.idleFor() != null && host.idleFor().compareTo(Duration.ofSeconds(6)) > 0));
        assertThat(working.state()).isEqualTo(JobState.RUNNING);
        assertThat(working.reason()).isNull();

        Files.createFile(gate);
        assertFailed(admin.awaitEnd(id), "idle_timeout");
    }

    @Test
    void aContainerIsWatchedAsAProcessIs(Podman podman) {
        String bar = admin.submit(
                "while :; do printf '\\r50%%'; sleep 0.2; done", "image", Podman.IMAGE, "noOutputTimeout", "4s");
        admin.awaitRunning(bar);
        String quiet = admin.submit(HANGS, "image", Podman.IMAGE, "noOutputTimeout", "4s");

        assertFailed(admin.awaitEnd(quiet), "no_output_timeout");
        assertThat(admin.client().get(bar).state()).isEqualTo(JobState.RUNNING);
        cancel(bar);
    }

    @Test
    void badInputIsRefusedByName() throws Exception {
        assertThat(json(admin.post("/v1/jobs", "{\"command\": [\"true\"], \"gpus\": 0, \"idleTimeout\": \"1h\"}"))
                        .toString())
                .contains("idleTimeout", "CPU job");
        assertThat(admin.get("/v1/jobs?idle=yes").statusCode()).isEqualTo(400);
    }

    private static void assertFailed(JobView job, String code) {
        assertThat(job.state()).isEqualTo(JobState.FAILED);
        assertThat(job.reason().code()).isEqualTo(code);
        assertThat(job.attempts()).extracting(Attempt::outcome).containsExactly(Outcome.FAILED);
    }

    private static void cancel(String id) {
        admin.awaitEnd(admin.client().cancel(id).id());
    }

    /** A script that makes all of its host's GPUs of the job read as this. */
    private static String use(String percent) {
        return "for gpu in $(echo $WEFT_GPU_UUIDS | tr , ' '); do echo '%s' >%s/$gpu; done; "
                .formatted(percent, folder);
    }

    private static String useFirst(String percent) {
        return "echo '%s' >%s/${WEFT_GPU_UUIDS%%%%,*}; ".formatted(percent, folder);
    }

    private static UsageReport usage(String queue) throws IOException, InterruptedException {
        return Json.read(admin.get("/v1/usage?queue=" + queue).body(), UsageReport.class);
    }
}
